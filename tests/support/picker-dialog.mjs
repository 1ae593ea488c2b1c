// Runs in the page. Places the picker as Cloudflare OS does: not in the dialog, but fixed above it and clipped.
import { newMessagePortRpcSession, RpcTarget } from "capnweb";

/** `#dialog` scrolls, and `#placeholder` in it keeps the frame's place. */
export function mount(html, callUi) {
  const [dialog, placeholder] = ["dialog", "placeholder"].map((id) => document.getElementById(id));
  const iframe = Object.assign(document.createElement("iframe"), { srcdoc: html, scrolling: "no" });
  iframe.sandbox.add("allow-scripts");

  function place() {
    const { top, bottom, width, height } = placeholder.getBoundingClientRect();
    const view = dialog.getBoundingClientRect();
    const clip = `inset(${Math.max(0, view.top - top)}px 0 ${Math.max(0, bottom - view.bottom)}px)`;
    iframe.style.cssText = `position: fixed; border: 0; left: 0; top: ${top}px; width: ${width}px;
      height: ${height}px; clip-path: ${clip}`;
  }

  class Host extends RpcTarget {
    get gatekeeper() {
      return {
        describe: () => callUi("describe"),
        listTools: () => callUi("listTools"),
        preview: (request) => callUi("preview", request),
      };
    }
    getInitialResource() {
      return null;
    }
    setSelectionReady() {}
    resize(height) {
      placeholder.style.height = `${Math.ceil(height)}px`;
      place();
    }
    forwardScroll(deltaX, deltaY) {
      dialog.scrollBy(deltaX, deltaY);
    }
  }

  dialog.addEventListener("scroll", place);
  addEventListener("message", ({ ports: [port] }) => newMessagePortRpcSession(port, new Host()));
  place();
  document.body.append(iframe);
}
