// The frame floats above the host's dialog and is clipped to it, so the browser never scrolls the dialog for it,
// and does not know which part of the frame can be seen.
import type { Host } from "./contract.ts";
import { byId } from "./dom.ts";

/** Parts that are of use only when seen whole: a search field and what it finds. */
const GROUPS = "#finder, .catalog";
const MARGIN = 8;
/** An observer reports only when one of these is crossed. They are about a pixel apart in the tallest frame. */
const THRESHOLDS = Array.from({ length: 721 }, (_, step) => step / 720);

export function scrollDialogWith(content: HTMLElement, host: Host): void {
  const footer = byId("footer", HTMLElement);
  // The grant's sentence sticks to the lowest edge that can be seen, which is beside the host's button.
  let clippedBelow = 0;
  const onClip = (entries: IntersectionObserverEntry[]) => {
    const entry = entries.at(-1);
    if (!entry?.isIntersecting) return;
    clippedBelow = Math.max(0, entry.boundingClientRect.bottom - entry.intersectionRect.bottom);
    content.style.setProperty("--clipped-below", `${clippedBelow}px`);
  };
  new IntersectionObserver(onClip, { threshold: THRESHOLDS }).observe(content);

  // A long list would take every turn of the wheel, and keep what is below it out of sight.
  const onWheel = (event: WheelEvent) => {
    const consumed = event.composedPath().some((node) => scrolls(node, event.deltaY));
    if (!consumed || (event.deltaY > 0 && clippedBelow >= 1)) host.forwardScroll(event.deltaX, event.deltaY);
  };
  addEventListener("wheel", onWheel, { passive: true });

  const reveal = async (node: Element) => {
    const seen = await partInView(content);
    const { top, bottom } = (node.closest(GROUPS) ?? node).getBoundingClientRect();
    const below = bottom - (seen.bottom - footer.offsetHeight) + MARGIN;
    const above = seen.top - top + MARGIN;
    // The top of a group matters more than its end, if it cannot be seen whole.
    if (top < seen.top) host.forwardScroll(0, -above);
    else if (below > MARGIN) host.forwardScroll(0, Math.min(below, Math.floor(top - seen.top)));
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
