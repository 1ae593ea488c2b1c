// Runs in the page. Places the picker as Cloudflare OS does: not in the dialog, but fixed above it and clipped.
import { newMessagePortRpcSession, RpcTarget } from "capnweb";
import { maxFrameHeight, MIN_FRAME_HEIGHT } from "../../crates/mcp-worker/picker/contract.ts";

const METHODS = ["describe", "listTools", "preview", "readChoice", "resourceUrl", "permit"];

/** `#dialog` scrolls, and `#placeholder` in it keeps the frame's place. `#add` puts the picker's URL in `#url`. */
export function mount(html, callUi, request) {
  const ids = ["dialog", "placeholder", "add", "url"];
  const [dialog, placeholder, add, url] = ids.map((id) => document.getElementById(id));
  const iframe = Object.assign(document.createElement("iframe"), { srcdoc: html, scrolling: "no" });
  iframe.sandbox.add("allow-scripts");
  let frame;

  function place() {
    const { top, bottom, width, height } = placeholder.getBoundingClientRect();
    const view = dialog.getBoundingClientRect();
    const clip = `inset(${Math.max(0, view.top - top)}px 0 ${Math.max(0, bottom - view.bottom)}px)`;
    iframe.style.cssText = `position: fixed; border: 0; left: 0; top: ${top}px; width: ${width}px;
      height: ${height}px; clip-path: ${clip}`;
    frame?.updateViewport(top, innerHeight);
  }

  class Host extends RpcTarget {
    get gatekeeper() {
      return Object.fromEntries(METHODS.map((method) => [method, (...args) => callUi(method, ...args)]));
    }
    getInitialResource() {
      return request;
    }
    setSelectionReady(ready) {
      add.disabled = !ready;
    }
    resize(height) {
      const allowed = Math.max(MIN_FRAME_HEIGHT, Math.min(Math.ceil(height), maxFrameHeight(innerHeight)));
      placeholder.style.height = `${allowed}px`;
      place();
    }
    forwardScroll(deltaX, deltaY) {
      dialog.scrollBy(deltaX, deltaY);
    }
  }

  add.onclick = async () => (url.textContent = await frame.collectResourceUrl());
  dialog.addEventListener("scroll", place);
  addEventListener("message", ({ ports: [port] }) => (frame = newMessagePortRpcSession(port, new Host())));
  place();
  document.body.append(iframe);
}
