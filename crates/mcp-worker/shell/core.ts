// One object's calls into Rust. A fault ends only the object that it happened in.
import type { Deployment } from "core:types";
import { type Owner, type Rust, sharedInstance } from "./instance.ts";

const FAULT = "The gatekeeper had an internal fault. Try again.";

/** A promise only if Rust has to wait. */
export type Answer<T> = T | Promise<T>;

type StateClass<State> = new (deployment: Deployment, ctx: unknown) => State;

/** One object's Rust state. That is only a cache of storage, so it is rebuilt when its instance retires. */
export class Core<State extends { free(): void }> implements Owner {
  readonly tasks = new Map<number, PromiseWithResolvers<unknown>>();
  #ctx: DurableObjectState | ExecutionContext;
  #env: unknown;
  #stateClass: (rust: Rust) => StateClass<State>;
  #instance = sharedInstance();
  #state: State | undefined;

  constructor(
    ctx: DurableObjectState | ExecutionContext,
    env: unknown,
    stateClass: (rust: Rust) => StateClass<State>,
  ) {
    this.#ctx = ctx;
    this.#env = env;
    this.#stateClass = stateClass;
  }

  run<T>(call: (state: State) => unknown): Answer<T> {
    if (this.tasks.size === 0 && this.#instance !== sharedInstance()) {
      this.#instance = sharedInstance();
      this.#state = undefined;
    }
    const answer = this.#instance.enterFor(this, (rust) =>
      call((this.#state ??= new (this.#stateClass(rust))(rust.deployment(this.#env), this.#ctx))),
    );
    if (answer instanceof Error) throw answer;
    return answer as Answer<T>;
  }

  /** For an entrypoint, whose state would otherwise wait for a garbage collection. */
  runOnce<T>(call: (state: State) => unknown): Answer<T> {
    return this.run((state) => {
      const answer = call(state);
      state.free();
      return answer;
    });
  }

  fail(trap: unknown): Error {
    if ("storage" in this.#ctx) this.#ctx.abort(FAULT);
    const fault = new Error(FAULT, { cause: trap });
    for (const task of this.tasks.values()) task.reject(fault);
    return fault;
  }
}
