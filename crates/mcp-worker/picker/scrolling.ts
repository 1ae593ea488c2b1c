// The frame floats above the host's dialog and is clipped to it, so the browser never scrolls the dialog for it,
// and does not know which part of the frame can be seen.
import type { Host } from "./contract.ts";
import { byId } from "./dom.ts";

/** Parts that are of use only when seen whole: a search field and what it finds. */
const GROUPS = "#finder, .catalog";
const MARGIN = 8;
/** The host scrolls and moves the frame within a few animation frames, and does not say when it is done. */
const HOST_SCROLL_MS = 150;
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
    const group = node.closest(GROUPS) ?? node;
    const uncovered = (await partInView(content)).bottom - footer.offsetHeight;
    const below = group.getBoundingClientRect().bottom - uncovered;
    if (below > 0) {
      host.forwardScroll(0, below + MARGIN);
      await hostHasMoved();
    }
    // The top comes last, since it matters more if the group cannot be seen whole.
    const above = (await partInView(content)).top - group.getBoundingClientRect().top;
    if (above > 0) host.forwardScroll(0, -above - MARGIN);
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

/** A request is ready before anyone has touched the picker, which a short dialog may hardly show. */
export async function revealGrant(host: Host): Promise<void> {
  await hostHasMoved();
  const { bottom } = await partInView(byId("picker", HTMLElement));
  const below = byId("summary", HTMLElement).getBoundingClientRect().bottom - bottom;
  if (below > 0) host.forwardScroll(0, below + byId("footer", HTMLElement).offsetHeight);
}

function hostHasMoved(): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, HOST_SCROLL_MS));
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
