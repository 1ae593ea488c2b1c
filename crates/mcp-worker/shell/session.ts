// What a Gadget holds. RPC exposes only what is on a prototype, so a proxy there stands for the tools' methods.
import { RpcTarget } from "cloudflare:workers";
import type { BindingState } from "core:types";
import type { Answer, Core } from "./core.ts";

export type Queue = Disposable & { dup(): Queue };

/** The runtime looks for these, to tell whether an object is a promise or a stub. */
const PROBES = new Set(["then", "dup"]);

export class Session extends RpcTarget {
  #core: Core<BindingState>;
  #queue: Queue;

  static {
    const methods = new Proxy(Object.create(RpcTarget.prototype), {
      get(inherited, key, session: Session) {
        if (typeof key === "symbol" || key in inherited || PROBES.has(key))
          return Reflect.get(inherited, key, session);
        return (args?: unknown) => session.#callMethod(key, args);
      },
    });
    Object.setPrototypeOf(Session.prototype, methods);
  }

  constructor(core: Core<BindingState>, queue: Queue) {
    super();
    this.#core = core;
    this.#queue = queue.dup();
  }

  callTool(name: unknown, args?: unknown, options?: unknown): Answer<unknown> {
    return this.#core.run((binding) => binding.callTool(this.#queue, name, args, options));
  }

  listTools(options?: unknown): Answer<unknown> {
    return this.#core.run((binding) => binding.listTools(this.#queue, options));
  }

  getActionResult(id: unknown, options?: unknown): Answer<unknown> {
    return this.#core.run((binding) => binding.actionResult(this.#queue, id, options));
  }

  $batch(calls: unknown, options?: unknown): Answer<unknown> {
    return this.#core.run((binding) => binding.batch(this.#queue, calls, options));
  }

  $actions(): Answer<unknown> {
    return this.#core.run((binding) => binding.actions());
  }

  $resource(uri: unknown): Answer<unknown> {
    return this.#core.run((binding) => binding.resource(this.#queue, uri));
  }

  [Symbol.dispose](): void {
    this.#queue[Symbol.dispose]();
  }

  #callMethod(method: string, args: unknown): Answer<unknown> {
    return this.#core.run((binding) => binding.callMethod(this.#queue, method, args));
  }
}
