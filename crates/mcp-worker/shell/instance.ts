// Instances of the wasm module. All objects share one; work on a server's schemas has another.
import * as workers from "cloudflare:workers";
import makeGlue from "core:glue";
import module from "./core.wasm";
import * as values from "./values.ts";

export type Rust = ReturnType<typeof makeGlue>;

/** Wasm memory never shrinks, so an instance that has grown past this is replaced. */
const RETIREMENT_BYTES = 24 << 20;

/** The object that Rust is running for. */
export interface Owner {
  /** The promises of its unfinished tasks. */
  readonly tasks: Map<number, PromiseWithResolvers<unknown>>;
  fail(trap: unknown): Error;
}

export class Instance {
  #owner: Owner | undefined;
  #imports = {
    ...values,
    runInScratch,
    send: (
      method: string,
      url: string,
      headers: string,
      body: string | undefined,
      { signal }: AbortController,
    ) => fetch(url, { method, headers: JSON.parse(headers), body, signal, redirect: "manual" }),
    suspend: (key: number): Promise<unknown> => {
      const task = Promise.withResolvers();
      this.#owner!.tasks.set(key, task);
      return task.promise;
    },
    finish: (key: number, answer: unknown): void => {
      const { tasks } = this.#owner!;
      tasks.get(key)![answer instanceof Error ? "reject" : "resolve"](answer);
      tasks.delete(key);
    },
    watchPromise: (key: number, promise: PromiseLike<unknown>): void => {
      promise.then(this.#settler(key, true), this.#settler(key, false));
    },
    startTimer: (key: number, delay: number) => setTimeout(this.#settler(key, true), delay),
  };
  #rust = makeGlue((name) => (name === "shell:imports" ? this.#imports : workers));
  #wasm = this.#rust.initSync({ module }) as unknown as {
    memory: WebAssembly.Memory;
    __stack_pointer: WebAssembly.Global;
  };
  #stackTop = this.#wasm.__stack_pointer.value;
  /** Stays above zero after a trap, or after a termination that no `catch` sees. */
  #unfinished = 0;

  constructor() {
    this.#rust.setup();
  }

  get retired(): boolean {
    return this.#unfinished > 0 || this.#wasm.memory.buffer.byteLength > RETIREMENT_BYTES;
  }

  /** Never nested, so after a trap the stack can be put back to its top for the calls that remain. */
  enter<T>(work: (rust: Rust) => T): T {
    this.#unfinished++;
    try {
      const value = work(this.#rust);
      this.#unfinished--;
      return value;
    } catch (trap) {
      this.#wasm.__stack_pointer.value = this.#stackTop;
      console.error(JSON.stringify({ event: "fault", kind: String(trap) }));
      throw trap;
    }
  }

  /** Gives an `Error` after a trap. */
  enterFor(owner: Owner, work: (rust: Rust) => unknown): unknown {
    this.#owner = owner;
    try {
      return this.enter(work);
    } catch (trap) {
      return owner.fail(trap);
    } finally {
      this.#owner = undefined;
    }
  }

  #settler(key: number, isOk: boolean): (value?: unknown) => void {
    const owner = this.#owner!;
    return (value) => void this.enterFor(owner, (rust) => rust.settle(key, isOk, value));
  }
}

let shared = new Instance();
let scratch: Instance | undefined;

export function sharedInstance(): Instance {
  return shared.retired ? (shared = new Instance()) : shared;
}

function runInScratch(job: string, inputs: Uint8Array[]): Uint8Array[] | undefined {
  if (!scratch || scratch.retired) scratch = new Instance();
  try {
    return scratch.enter((rust) => rust.runJob(job, inputs));
  } finally {
    if (scratch.retired) scratch = undefined;
  }
}
