// Building the tree that markdown.py makes. Only the tags and attributes named here can come of stored text.

import { el } from "./dom.js";
import { highlighted } from "./matches.js";
import { href } from "./route.js";

const PLAIN_TAGS = new Set("p ul li blockquote strong em s hr thead tbody tr".split(" "));
const NOTE_LINK = /\[\[([^[\]|#\n]{1,200})(?:[|#]([^[\]\n]{0,200}))?\]\]/g;

/** With `linked`, a note's linked memories by id, [[a title]] leads to that note. */
export function markdown(tree, matcher, linked) {
  function build(node) {
    if (typeof node === "string") return linked ? withNoteLinks(node, matcher, linked) : highlighted(node, matcher);
    const [tag, given, ...children] = node;
    const block = { "data-start": given.start };
    if (tag === "code") return el("code", {}, highlighted(children[0], matcher));
    if (tag === "pre") {
      return el("pre", { ...block, "data-language": given.language }, el("code", {}, highlighted(children[0], matcher)));
    }
    const inside = children.map(build);
    if (tag === "typed") return el("div", { ...block, class: "typed" }, inside);
    if (tag === "a") return link(given, inside);
    if (tag === "ol") return el("ol", { ...block, start: given.first }, inside);
    if (tag === "table") return el("div", { class: "scrolls" }, el("table", block, inside));
    if (tag === "th" || tag === "td") return el(tag, { "data-align": given.align }, inside);
    // The page's own headings stay above those of a text.
    if (/^h[1-6]$/.test(tag)) return el(`h${Math.min(Number(tag[1]) + 2, 6)}`, block, inside);
    return PLAIN_TAGS.has(tag) ? el(tag, block, inside) : inside;
  }
  return el("div", { class: "prose" }, tree.map(build));
}

/** A path in someone's repository, or any address but the web's, leads nowhere from here. */
function link({ href: address, path }, inside) {
  if (!/^https?:\/\//i.test(address)) return el("span", { class: "path", title: path }, inside);
  return el("a", { href: address, title: address, target: "_blank", rel: "noopener noreferrer" }, inside);
}

function withNoteLinks(text, matcher, linked) {
  const parts = [];
  let end = 0;
  for (const { 0: whole, 1: name, 2: label, index } of text.matchAll(NOTE_LINK)) {
    const words = highlighted(whole.includes("|") ? label : Object.hasOwn(linked, name) ? linked[name].name : name, matcher);
    parts.push(highlighted(text.slice(end, index), matcher), el("a", { href: href("memory", { id: name }) }, words));
    end = index + whole.length;
  }
  return [parts, highlighted(text.slice(end), matcher)];
}
