// Marking a query's words in a text, and finding the place in a long one that the search matched.

import { el } from "./dom.js";

const FILLER = /^(a|an|and|are|be|by|did|do|for|how|i|in|is|it|not|of|on|or|that|the|this|to|was|we|what|why|with|you)$/;
const MATCH_CHARACTERS = 800; // The most that search takes as one passage.

/** Search matches by stem, so a word is marked in its other forms too. */
export function matcherFor(query = "") {
  const words = (query.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).filter((word) => !FILLER.test(word));
  const stems = words.map((word) => word.replace(/(?<=.{4})(ing|ed|ies|es|s|e|y)$/, ""));
  const patterns = stems.map((stem) => (/^[a-z\d]/.test(stem) ? `(?<![a-z\\d])${stem}[a-z]*` : stem));
  return patterns.length ? new RegExp(`(${patterns.join("|")})`, "iu") : null;
}

export function highlighted(text, matcher) {
  return matcher ? text.split(matcher).map((part, index) => (index % 2 ? el("mark", {}, part) : part)) : text;
}

/** The part of a text that has the most of the words. */
export function excerpt(text, matcher, length) {
  const found = matcher ? [...text.matchAll(new RegExp(matcher, "giu"))].slice(0, 200) : [];
  const wordsFrom = ({ index }) =>
    new Set(found.filter((other) => other.index >= index && other.index < index + length * 0.75).map(stemOf)).size;
  const best = most(found, wordsFrom)?.index ?? 0;
  const start = Math.max(Math.min(best - length / 4, text.length - length), 0);
  let part = text.slice(start, start + length);
  if (start + length < text.length) part = `${part.replace(/\s\S{0,20}$/, "")}…`;
  return start ? `…${part.replace(/^\S{0,20}\s/, "")}` : part;
}

/** `offset` is where the matching passage begins in the source. A match by meaning may have no word to mark. */
export function matchIn(element, offset = 0) {
  const blocks = [...element.querySelectorAll("[data-start]")];
  const startOf = (node) => Number(node.closest("[data-start]")?.dataset.start ?? offset);
  const first = blocks.findLast((block) => startOf(block) <= offset);
  const marks = [...element.querySelectorAll("mark")];
  const inPassage = marks.filter((mark) => startOf(mark) >= (first ? startOf(first) : 0) && startOf(mark) < offset + MATCH_CHARACTERS);
  const candidates = inPassage.length ? inPassage : offset ? [] : marks;
  const byLine = Map.groupBy(candidates, (mark) => Math.round(mark.getBoundingClientRect().top / 60));
  const [best] = most([...byLine.values()], (line) => new Set(line.map((mark) => stemOf([mark.textContent]))).size) ?? [];
  return best ?? (offset ? first : null);
}

const stemOf = ([word]) => word.toLowerCase().slice(0, 4);

function most(items, score) {
  const scores = items.map(score);
  return items[scores.indexOf(Math.max(...scores))];
}
