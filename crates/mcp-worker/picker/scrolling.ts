// The frame floats above the host's dialog and is clipped to it, so the browser never scrolls the dialog for it.
import type { Host } from "./contract.ts";
import { byId } from "./dom.ts";

/** Parts that are of use only when seen whole: a search field and what it finds. */
const GROUPS = "#finder, .catalog";
const MARGIN = 8;

export function scrollDialogWith(content: HTMLElement, host: Host): void {
  let sentenceInView = false;
  const watchSentence = (entries: IntersectionObserverEntry[]) =>
    (sentenceInView = entries.at(-1)?.isIntersecting === true);
  new IntersectionObserver(watchSentence).observe(byId("whose-word", HTMLElement));

  // A long list would take every turn of the wheel, and keep the grant's sentence out of sight.
  const onWheel = (event: WheelEvent) => {
    const consumed = event.composedPath().some((node) => scrolls(node, event.deltaY));
    if (!consumed || (event.deltaY > 0 && !sentenceInView)) host.forwardScroll(event.deltaX, event.deltaY);
  };
  addEventListener("wheel", onWheel, { passive: true });

  const reveal = async (node: Element) => {
    const seen = await partInView(content);
    const { top, bottom } = (node.closest(GROUPS) ?? node).getBoundingClientRect();
    if (bottom > seen.bottom) host.forwardScroll(0, bottom - seen.bottom + MARGIN);
    else if (top < seen.top) host.forwardScroll(0, top - seen.top - MARGIN);
  };
  // Not for a press on a button or a row, which must stay under the pointer.
  addEventListener("focusin", ({ target }) => {
    if (target instanceof Element && hasKeyboard(target)) void reveal(target);
  });
  const named = byId("named", HTMLInputElement);
  named.addEventListener("change", () => {
    if (!hasKeyboard(named)) void reveal(byId("tools", HTMLElement));
  });
}

function hasKeyboard(node: Element): boolean {
  return node.matches(":focus-visible");
}

function scrolls(node: EventTarget, deltaY: number): boolean {
  if (!(node instanceof HTMLElement) || getComputedStyle(node).overflowY !== "auto") return false;
  const room = deltaY < 0 ? node.scrollTop : node.scrollHeight - node.clientHeight - node.scrollTop;
  return room >= 1;
}

/** Only an observer can tell a sandboxed frame how its parent has clipped it. */
function partInView(node: Element): Promise<DOMRectReadOnly> {
  return new Promise((resolve) => {
    new IntersectionObserver(([entry], observer) => {
      observer.disconnect();
      if (entry) resolve(entry.intersectionRect);
    }).observe(node);
  });
}
