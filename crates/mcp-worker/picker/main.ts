// Joins the picker to the host's dialog: the handshake, the frame's height and scrolling.
import { newMessagePortRpcSession, RpcTarget } from "capnweb";
import { type Frame, type Host, maxFrameHeight } from "./contract.ts";
import { byId } from "./dom.ts";
import { Picker } from "./picker.ts";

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

// The frame floats above the dialog, which would otherwise never see the wheel.
addEventListener(
  "wheel",
  (event) => {
    const consumed = event.composedPath().some((node) => scrolls(node, event.deltaY));
    if (!consumed) host.forwardScroll(event.deltaX, event.deltaY);
  },
  { passive: true },
);

function scrolls(node: EventTarget, deltaY: number): boolean {
  if (!(node instanceof HTMLElement) || getComputedStyle(node).overflowY !== "auto") return false;
  const room = deltaY < 0 ? node.scrollTop : node.scrollHeight - node.clientHeight - node.scrollTop;
  return room >= 1;
}
