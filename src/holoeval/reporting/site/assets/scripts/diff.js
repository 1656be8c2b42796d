// What a perturbation changed in a prompt.
"use strict";

const MOST_COMPARISONS = 4e6;

/** The lines that differ, as two lists of nodes in which the changed words are marked. */
function highlighted(before, after) {
  const [ours, theirs] = [before.split("\n"), after.split("\n")];
  const [start, end] = sharedEnds(ours, theirs);
  const words = (lines) =>
    lines
      .slice(start, lines.length - end)
      .join("\n")
      .match(/[\p{L}\p{N}\p{M}'’]+|\s+|./gsu) ?? [];
  const [a, b] = [words(ours), words(theirs)];
  const [keptA, keptB] = commonWords(a, b);
  return [marked(a, keptA, "del"), marked(b, keptB, "ins")];
}

/** How many entries the lists share at their start, and then at their end. */
function sharedEnds(a, b) {
  const most = Math.min(a.length, b.length);
  let [start, end] = [0, 0];
  while (start < most && a[start] === b[start]) start++;
  while (start + end < most && a.at(-1 - end) === b.at(-1 - end)) end++;
  return [start, end];
}

/** A flag for each word of a longest common subsequence. In a very long text, only the shared ends count. */
function commonWords(a, b) {
  const [start, end] = sharedEnds(a, b);
  const [keptA, keptB] = [a, b].map((words) => words.map((_, n) => n < start || n >= words.length - end));
  const [rows, columns] = [a.length - start - end, b.length - start - end];
  if (rows * columns > MOST_COMPARISONS) return [keptA, keptB];
  const same = (i, j) => a[start + i] === b[start + j];
  const longest = Array.from({ length: rows + 1 }, () => new Uint16Array(columns + 1));
  for (let i = rows - 1; i >= 0; i--) {
    for (let j = columns - 1; j >= 0; j--) {
      longest[i][j] = same(i, j) ? longest[i + 1][j + 1] + 1 : Math.max(longest[i + 1][j], longest[i][j + 1]);
    }
  }
  for (let [i, j] = [0, 0]; i < rows && j < columns;) {
    if (same(i, j)) keptA[start + i++] = keptB[start + j++] = true;
    else if (longest[i + 1][j] >= longest[i][j + 1]) i++;
    else j++;
  }
  return [keptA, keptB];
}

function marked(words, kept, tag) {
  const runs = [];
  words.forEach((word, n) =>
    n && kept[n] === kept[n - 1] ? (runs.at(-1).text += word) : runs.push({ text: word, kept: kept[n] }),
  );
  return runs.map((run) => (run.kept ? run.text : el(tag, run.text)));
}
