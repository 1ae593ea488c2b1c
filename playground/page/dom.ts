import { messageOf } from "../../crates/mcp-worker/picker/dom.ts";

export { byId, element, messageOf, update } from "../../crates/mcp-worker/picker/dom.ts";

/** Runs `work` with `control` marked busy, ignoring further presses, and shows any error in `problem`. */
export async function attempt(
  control: HTMLElement,
  problem: HTMLElement,
  work: () => Promise<void>,
): Promise<void> {
  if (control.ariaBusy === "true") return;
  control.ariaBusy = "true";
  problem.textContent = "";
  try {
    await work();
  } catch (error) {
    problem.textContent = messageOf(error);
  } finally {
    control.ariaBusy = null;
  }
}

/**
 * Makes a double click or a held key press a button once. Being busy is not enough: the first press can be over
 * before the second comes, and by then another card's Approve may be under the pointer.
 */
export function ignoreRepeatedPresses(): void {
  const ignore = (event: Event) => {
    if (!(event.target instanceof Element && event.target.closest("button, a"))) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("click", (event) => event.detail > 1 && ignore(event), { capture: true });
  addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && ignore(event));
}

/** Scrolls within a fixed height. It takes focus, so that the keyboard can scroll it too. */
export function bounded(node: HTMLElement): HTMLElement {
  node.classList.add("bounded");
  node.tabIndex = 0;
  return node;
}
