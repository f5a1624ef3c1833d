// Where the reader was on each page of the history, so that Back, or a change to a memory, returns them there.

const places = new Map();
const STOPS = "a, button, summary, [tabindex]";

history.scrollRestoration = "manual"; // The browser would try before the view has its data.

/** A record for the present entry of the history. A view may keep more of its own in it. */
export function currentPlace() {
  if (!history.state) history.replaceState(Math.random(), "");
  if (!places.has(history.state)) places.set(history.state, {});
  return places.get(history.state);
}

export function savePlace(place, content) {
  const open = [...content.querySelectorAll("details[open], .unclamped")].map((fold) => fold.dataset.key);
  const focused = document.querySelector("dialog[open]")?.opener ?? document.activeElement;
  const focus = { href: focused.getAttribute("href"), index: [...content.querySelectorAll(STOPS)].indexOf(focused) };
  Object.assign(place, { scroll: scrollY, open, focus });
}

/** False if the page has not been seen before. */
export function restorePlace(place, content) {
  if (!place.open) return false;
  for (const fold of content.querySelectorAll("details")) fold.open = place.open.includes(fold.dataset.key);
  for (const text of content.querySelectorAll(".clamped")) {
    text.classList.toggle("unclamped", place.open.includes(text.dataset.key));
  }
  const stops = [...content.querySelectorAll(STOPS)];
  const { href, index } = place.focus;
  const isSame = (stop) => stop?.getAttribute("href") === href;
  (isSame(stops[index]) || !href ? stops[index] : stops.find(isSame))?.focus({ preventScroll: true });
  scrollTo(0, place.scroll);
  return true;
}
