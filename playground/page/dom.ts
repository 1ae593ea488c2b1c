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
