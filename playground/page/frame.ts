// The host's half of the picker: the same sandbox, handshake and limits as in Cloudflare OS.
import { newMessagePortRpcSession, RpcTarget } from "capnweb";
import {
  type Frame,
  maxFrameHeight,
  MIN_FRAME_HEIGHT,
  type ProposedResource,
} from "../../crates/mcp-worker/picker/contract.ts";

const CALLS_PER_MINUTE = 120;

export interface FrameOptions {
  html: string;
  proposed: ProposedResource | null;
  /** Calls a method of the Worker's `ui` object. */
  callUi(method: string, args: unknown[]): Promise<unknown>;
  onReady(ready: boolean): void;
}

export interface MountedPicker {
  collect(): Promise<string>;
  remove(): void;
}

export function mountPicker(container: HTMLElement, options: FrameOptions): MountedPicker {
  const iframe = document.createElement("iframe");
  iframe.title = "Picker";
  iframe.sandbox.add("allow-scripts");
  iframe.setAttribute("scrolling", "no");
  iframe.style.cssText = `display: block; width: 100%; height: ${MIN_FRAME_HEIGHT}px; border: 0`;
  iframe.srcdoc = options.html;

  let frame: (Frame & Disposable) | undefined;
  const onMessage = ({ source, origin, data, ports: [port] }: MessageEvent) => {
    if (source !== iframe.contentWindow || origin !== "null" || data?.type !== "handshake" || !port) return;
    removeEventListener("message", onMessage);
    frame = newMessagePortRpcSession(port, new FrameHost(iframe, options)) as unknown as Frame & Disposable;
    frame.updateViewport(iframe.getBoundingClientRect().top, innerHeight);
  };
  addEventListener("message", onMessage);
  container.append(iframe);

  return {
    async collect() {
      if (!frame) throw new Error("The picker has not loaded.");
      return await frame.collectResourceUrl();
    },
    remove() {
      removeEventListener("message", onMessage);
      frame?.[Symbol.dispose]();
      iframe.remove();
    },
  };
}

class FrameHost extends RpcTarget {
  readonly #iframe: HTMLIFrameElement;
  readonly #options: FrameOptions;
  #recentCalls: number[] = [];

  constructor(iframe: HTMLIFrameElement, options: FrameOptions) {
    super();
    this.#iframe = iframe;
    this.#options = options;
  }

  /** A host knows nothing of the Worker's methods, so it forwards any name. */
  get gatekeeper(): RpcTarget {
    return new Proxy(new (class extends RpcTarget {})(), {
      get: (_target, method) => {
        if (typeof method !== "string" || method === "then") return undefined;
        return (...args: unknown[]) => this.#forward(method, args);
      },
    });
  }

  getInitialResource(): ProposedResource | null {
    return this.#options.proposed;
  }

  resize(height: number): void {
    const capped = Math.min(Math.ceil(height), maxFrameHeight(innerHeight));
    this.#iframe.style.height = `${Math.max(MIN_FRAME_HEIGHT, capped)}px`;
  }

  setSelectionReady(ready: boolean): void {
    this.#options.onReady(ready);
  }

  /** This frame sits in the page, not above it, so the browser already scrolls the page. */
  forwardScroll(): void {}

  #forward(method: string, args: unknown[]): Promise<unknown> {
    const now = Date.now();
    this.#recentCalls = this.#recentCalls.filter((time) => now - time < 60_000);
    if (this.#recentCalls.length >= CALLS_PER_MINUTE) throw new Error("The picker made too many calls.");
    this.#recentCalls.push(now);
    return this.#options.callUi(method, args);
  }
}
