// The driver. It polls each call's future by itself, so a fault ends only the object that it happened in.
import type { Deployment, Task } from "core:types";
import { type Instance, type Rust, sharedInstance } from "./instance.ts";

const FAULT = "The gatekeeper had an internal fault. Try again.";
const SETTLED = Promise.resolve();

type StateClass<State> = new (deployment: Deployment, driver: unknown, ctx: unknown) => State;

/** What Rust holds is a root for the garbage collector, so it must not keep its own owner alive. */
function driverOf(core: { spawn(task: Task): void }): object {
  const weak = new WeakRef(core);
  return { spawn: (task: Task) => weak.deref()?.spawn(task) };
}

/** One object's Rust state. That is only a cache of storage, so it is rebuilt when its instance retires. */
export class Core<State extends { free(): void }> {
  #ctx: DurableObjectState | ExecutionContext;
  #env: unknown;
  #stateClass: (rust: Rust) => StateClass<State>;
  #instance: Instance | undefined;
  #state: State | undefined;
  #tasks = 0;

  constructor(
    ctx: DurableObjectState | ExecutionContext,
    env: unknown,
    stateClass: (rust: Rust) => StateClass<State>,
  ) {
    this.#ctx = ctx;
    this.#env = env;
    this.#stateClass = stateClass;
  }

  async run<T>(start: (state: State) => Task): Promise<T> {
    if (this.#tasks === 0 && this.#instance !== sharedInstance()) {
      this.#instance = sharedInstance();
      this.#state = undefined;
    }
    const task = this.#enter((rust) => {
      this.#state ??= new (this.#stateClass(rust))(rust.deployment(this.#env), driverOf(this), this.#ctx);
      return start(this.#state);
    });
    return (await this.#drive(task)) as T;
  }

  /** For an entrypoint, whose state would otherwise wait for a garbage collection. */
  runOnce<T>(start: (state: State) => Task): Promise<T> {
    return this.run((state) => {
      this.#state = undefined;
      const task = start(state);
      state.free();
      return task;
    });
  }

  /** Called from Rust, which must not be entered again before it has returned. */
  spawn(task: Task): void {
    this.#tasks++;
    SETTLED.then(() => {
      this.#tasks--;
      return this.#drive(task);
    }).catch(() => {});
  }

  async #drive(task: Task): Promise<unknown> {
    let resume: () => void;
    const wake = () => resume();
    for (this.#tasks++; ;) {
      const woken = new Promise<void>((resolve) => (resume = resolve));
      const outcome: unknown = this.#enter(() => task.poll(wake));
      if (outcome === wake) {
        await woken;
        continue;
      }
      this.#tasks--;
      this.#enter(() => task.free());
      if (outcome instanceof Error) throw outcome;
      return outcome;
    }
  }

  #enter<T>(work: (rust: Rust) => T): T {
    try {
      return this.#instance!.enter(work);
    } catch (trap) {
      console.error({ event: "fault", kind: String(trap) });
      if ("storage" in this.#ctx) this.#ctx.abort(FAULT);
      throw new Error(FAULT, { cause: trap });
    }
  }
}
