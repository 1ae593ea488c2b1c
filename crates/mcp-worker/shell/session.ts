// What a Gadget holds. RPC exposes only what is on a prototype, so a catalog's methods go on a subclass.
import { RpcTarget } from "cloudflare:workers";
import type { BindingState } from "core:types";
import type { Answer, Core } from "./core.ts";

export type Queue = Disposable & { dup(): Queue };
export type Methods = [method: string, tool: string][];

export class Session extends RpcTarget {
  #core: Core<BindingState>;
  #queue: Queue;

  constructor(core: Core<BindingState>, queue: Queue) {
    super();
    this.#core = core;
    this.#queue = queue.dup();
  }

  callTool(name: unknown, args?: unknown): Answer<unknown> {
    return this.#core.run((binding) => binding.callTool(this.#queue, name, args));
  }

  listTools(options?: unknown): Answer<unknown> {
    return this.#core.run((binding) => binding.listTools(this.#queue, options));
  }

  getActionResult(id: unknown): Answer<unknown> {
    return this.#core.run((binding) => binding.actionResult(this.#queue, id));
  }

  [Symbol.dispose](): void {
    this.#queue[Symbol.dispose]();
  }
}

const classes = new WeakMap<Methods, typeof Session>();

/** The host opens a session for every call, so the class is made once for each listing. */
export function sessionClass(methods: Methods | undefined): typeof Session {
  if (!methods) return Session;
  let Typed = classes.get(methods);
  if (!Typed) {
    classes.set(methods, (Typed = class extends Session {}));
    for (const [method, tool] of methods) {
      Object.defineProperty(Typed.prototype, method, {
        value(this: Session, args?: unknown) {
          return this.callTool(tool, args);
        },
      });
    }
  }
  return Typed;
}
