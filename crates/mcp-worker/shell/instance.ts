// Instances of the wasm module. All objects share one; work on a server's schemas has another, the scratch
// instance. One that has trapped or grown large is retired: the next user gets a new one, and the garbage
// collector takes the old one when the last task on it has ended.
import * as workers from "cloudflare:workers";
import makeGlue from "core:glue";
import module from "./core.wasm";
import type { Owner } from "./owner.ts";
import { encode, memberOf, parseExactly, plainJson } from "./values.ts";

export type Rust = ReturnType<typeof makeGlue>;

// Wasm memory never shrinks, so an instance that has grown past its size here is replaced.
/** Nothing waits in the scratch instance, so it is cheap to replace. */
const LARGEST_SCRATCH_BYTES = 14 << 20;
/** No load within the limits takes the shared one this far. Its successor starts with an empty memory budget. */
const LARGEST_SHARED_BYTES = 32 << 20;

export class Instance {
  /** Whom Rust is running for. */
  #owner: Owner | undefined;
  #imports = {
    encode,
    memberOf,
    parseExactly,
    runInScratch,
    plainJson: (value: unknown, size: number, depth: number, values: number, keys: number): unknown =>
      plainJson(value, { size, depth, values, keys }, this.#rust.Flaw),
    suspend: (key: number) => this.#owner!.suspend(key),
    finish: (key: number, answer: unknown) => this.#owner!.finish(key, answer),
    watchPromise: (key: number, promise: PromiseLike<unknown>) => this.#owner!.watchPromise(key, promise),
    startTimer: (key: number, delay: number) => this.#owner!.timers.start(key, delay),
    stopTimer: (key: number) => this.#owner?.timers.stop(key),
  };
  #rust: Rust = makeGlue((name) => (name === "shell:imports" ? this.#imports : workers));
  #wasm = this.#rust.initSync({ module }) as unknown as {
    memory: WebAssembly.Memory;
    __stack_pointer: WebAssembly.Global;
  };
  #stackTop = this.#wasm.__stack_pointer.value;
  /** Stays above zero after a trap, or after a termination that no `catch` sees. */
  #unfinishedEntries = 0;
  #largestBytes: number;

  constructor(largestBytes: number) {
    this.#largestBytes = largestBytes;
    this.#rust.setup();
  }

  get hasTrapped(): boolean {
    return this.#unfinishedEntries > 0;
  }

  get isRetired(): boolean {
    return this.hasTrapped || this.#wasm.memory.buffer.byteLength > this.#largestBytes;
  }

  /** Never nested, so after a trap the stack can be put back to its top for the calls that remain. */
  enter<T>(work: (rust: Rust) => T, owner?: Owner): T {
    this.#owner = owner;
    this.#unfinishedEntries++;
    try {
      const value = work(this.#rust);
      this.#unfinishedEntries--;
      return value;
    } catch (trap) {
      this.#wasm.__stack_pointer.value = this.#stackTop;
      console.error(JSON.stringify({ event: "fault", kind: String(trap) }));
      throw trap;
    } finally {
      this.#owner = undefined;
    }
  }
}

let shared: Instance | undefined = new Instance(LARGEST_SHARED_BYTES);
let scratch: Instance | undefined;

export function sharedInstance(): Instance {
  forgetRetiredInstance();
  return (shared ??= new Instance(LARGEST_SHARED_BYTES));
}

export function forgetRetiredInstance(): void {
  if (shared?.isRetired) shared = undefined;
}

function runInScratch(job: string, inputs: Uint8Array[]): Uint8Array[] | undefined {
  if (!scratch || scratch.isRetired) scratch = new Instance(LARGEST_SCRATCH_BYTES);
  try {
    return scratch.enter((rust) => rust.runJob(job, inputs));
  } finally {
    if (scratch.isRetired) scratch = undefined;
  }
}
