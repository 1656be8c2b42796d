// Light or dark. Runs before the first paint, so that the page never flashes.
"use strict";

const THEME_KEY = "holoeval-theme";

function currentTheme() {
  return document.documentElement.dataset.theme;
}

function toggleTheme() {
  document.documentElement.dataset.theme = currentTheme() === "dark" ? "light" : "dark";
  withStorage((storage) => storage.setItem(THEME_KEY, currentTheme()));
}

// Some browsers deny storage to files on disk. The choice then lasts as long as the page.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

document.documentElement.dataset.theme =
  withStorage((storage) => storage.getItem(THEME_KEY)) ??
  (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
