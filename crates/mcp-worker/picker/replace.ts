// The way to replace a working account's key or sign-in. The host offers Reconnect only when the Worker asks.
import { byId, messageOf, update } from "./dom.ts";
import { prose } from "./wording.ts";

export function showReplaceControl(offerReconnect: () => Promise<void>): void {
  const button = byId("replace", HTMLButtonElement);
  const status = byId("replacing", HTMLElement);
  button.hidden = false;
  button.onclick = async () => {
    try {
      await offerReconnect();
      update(status, "Now press Reconnect on this account. Its connections keep working meanwhile.");
    } catch (error) {
      update(status, `Reconnect could not be offered. ${prose(messageOf(error))}`);
    }
  };
}
