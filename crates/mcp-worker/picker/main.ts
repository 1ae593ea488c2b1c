// Joins the picker to the host's dialog: the handshake and the frame's height.
import { newMessagePortRpcSession, RpcTarget } from "capnweb";
import { type Frame, type Host, maxFrameHeight } from "./contract.ts";
import { byId } from "./dom.ts";
import { Picker } from "./picker.ts";
import { scrollDialogWith } from "./scrolling.ts";

class PickerFrame extends RpcTarget implements Frame {
  collectResourceUrl(): Promise<string> {
    return picker.resourceUrl();
  }

  updateViewport(_frameTop: number, viewportHeight: number): void {
    content.style.maxHeight = `${maxFrameHeight(viewportHeight)}px`;
  }

  // The host requires this, but it does not say what the new size is.
  windowResized(): void {}
}

const content = byId("picker", HTMLElement);
const { port1, port2 } = new MessageChannel();
parent.postMessage({ type: "handshake" }, "*", [port2]);
const host = newMessagePortRpcSession(port1, new PickerFrame()) as unknown as Host;
const picker = new Picker(host);
picker.start();

new ResizeObserver(() => {
  const { height } = content.getBoundingClientRect();
  host.resize(height, height);
}).observe(content);

scrollDialogWith(content, host);
