// The JavaScript half of an owner (src/owner): the promises that callers hold, and the promises and timers
// that Rust waits for. Each callback enters wasm for this owner alone.
import type { Owner as RustOwner } from "core:types";
import type { Instance, Rust } from "./instance.ts";
import { Timers } from "./timers.ts";

export const FAULT = "The gatekeeper had an internal fault. Try again.";

/** How long a new call waits for its object's earlier work to leave an instance that has trapped. */
const WIND_DOWN_MS = 5000;
const WIND_DOWN_POLL_MS = 10;

export interface OwnerEvents {
  /** It has no unfinished task. */
  idle(owner: Owner): void;
  /** Its own code has trapped. */
  fault(): void;
}

/** One object's work on one instance. */
export class Owner {
  readonly instance: Instance;
  readonly timers = new Timers((key) => this.#settle(key, true, undefined));
  #events: OwnerEvents;
  #rust: RustOwner | undefined;
  #calls = new Map<number, PromiseWithResolvers<unknown>>();
  #pendingPromises = 0;
  #isStopped = false;

  constructor(instance: Instance, events: OwnerEvents) {
    this.instance = instance;
    this.#events = events;
  }

  /** Runs `work` and then the tasks that it woke. Gives an `Error` after a trap. */
  enter(work: (rust: Rust) => unknown): unknown {
    let answer: unknown;
    let isBusy: boolean;
    try {
      isBusy = this.instance.enter((rust) => {
        this.#rust ??= rust.Owner.create();
        this.#rust.enter();
        answer = work(rust);
        return this.#rust.leave();
      }, this);
    } catch (trap) {
      const fault = new Error(FAULT, { cause: trap });
      for (const call of this.#calls.values()) call.reject(fault);
      this.#stop();
      this.#events.fault();
      // If the call had already been given a promise, that promise now carries the fault.
      return answer instanceof Promise ? answer : fault;
    }
    if (!isBusy) this.#events.idle(this);
    return answer;
  }

  /**
   * Lets the calls and I/O under way finish, and then drops the background work that is left, as a restart
   * would. Throws if a call is still running, since it may be a write whose outcome would be lost.
   */
  async windDown(): Promise<void> {
    const deadline = Date.now() + WIND_DOWN_MS;
    while ((this.#calls.size > 0 || this.#pendingPromises > 0) && Date.now() < deadline) {
      await scheduler.wait(WIND_DOWN_POLL_MS);
    }
    if (this.#calls.size > 0) throw new Error(FAULT);
    this.#stop();
  }

  suspend(key: number): Promise<unknown> {
    const call = Promise.withResolvers();
    this.#calls.set(key, call);
    return call.promise;
  }

  /** A background task has no caller. */
  finish(key: number, answer: unknown): void {
    const call = this.#calls.get(key);
    this.#calls.delete(key);
    if (answer instanceof Error) call?.reject(answer);
    else call?.resolve(answer);
  }

  watchPromise(key: number, promise: PromiseLike<unknown>): void {
    const onSettled = (isOk: boolean) => (value: unknown) => {
      this.#pendingPromises--;
      this.#settle(key, isOk, value);
    };
    promise.then(onSettled(true), onSettled(false));
    this.#pendingPromises++;
  }

  #settle(key: number, isOk: boolean, value: unknown): void {
    if (!this.#isStopped) this.enter(() => this.#rust!.settle(key, isOk, value));
  }

  /** After this, none of its tasks is polled again. */
  #stop(): void {
    this.#isStopped = true;
    this.#calls.clear();
    this.timers.stopAll();
    this.#events.idle(this);
  }
}
