// All that the reader chooses is in the address, as #/view?name=value, so that every view has a link.
"use strict";

function currentRoute() {
  const [view, query] = location.hash.replace(/^#\/?/, "").split(/\?(.*)/s);
  return { view, query: new URLSearchParams(query) };
}

/** A list gives its name once for each entry. Null leaves it out. */
function href(view, params = {}, base = "") {
  const query = new URLSearchParams(base);
  for (const [name, value] of Object.entries(params)) {
    query.delete(name);
    for (const entry of [value ?? []].flat()) query.append(name, entry);
  }
  return String(query) ? `#/${view}?${query}` : `#/${view}`;
}

/** The present address, with these changes. */
function hrefWith(changes) {
  const { view, query } = currentRoute();
  return href(view, changes, query);
}

function change(changes) {
  location.hash = hrefWith(changes);
}

function link(address, ...content) {
  return el("a", { href: address }, content);
}

/** The one that the address names, or else the only one. */
function chosenScenario(query) {
  const only = report.scenarios.length === 1 ? report.scenarios[0] : undefined;
  return report.scenarios.find((scenario) => scenario.name === query.get("scenario")) ?? only;
}
