// One object's calls into Rust. An object's Rust state is only a cache of its storage, so the object moves to
// a new instance by building the state again there. It moves only when it has no unfinished task, because
// two states at once could both refresh a token or disagree about a claim.
import type { Deployment } from "core:types";
import { type Instance, forgetRetiredInstance, type Rust, sharedInstance } from "./instance.ts";
import { FAULT, Owner, type OwnerEvents } from "./owner.ts";

/** A promise only if Rust has to wait. */
export type Answer<T> = T | Promise<T>;

type StateClass<State> = new (deployment: Deployment, ctx: unknown) => State;

/** What an object has on one instance. */
interface Residence<State> {
  owner: Owner;
  state?: State;
}

export class Core<State extends { free(): void }> implements OwnerEvents {
  #ctx: DurableObjectState | ExecutionContext;
  #env: unknown;
  #stateClass: (rust: Rust) => StateClass<State>;
  /** Weak, so that an idle object does not keep a retired instance in memory. */
  #residences = new WeakMap<Instance, Residence<State>>();
  /** Set while the object has unfinished tasks. */
  #busy: Residence<State> | undefined;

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
    // A trap may have left the instance's memory in any state, so no new call starts there.
    if (this.#busy?.owner.instance.hasTrapped) {
      return this.#busy.owner.windDown().then(() => this.run<T>(call));
    }
    const residence = (this.#busy ??= this.#residenceOn(sharedInstance()));
    const answer = residence.owner.enter((rust) => {
      residence.state ??= new (this.#stateClass(rust))(rust.deployment(this.#env), this.#ctx);
      return call(residence.state);
    });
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

  idle(owner: Owner): void {
    if (this.#busy?.owner === owner) this.#busy = undefined;
    forgetRetiredInstance();
  }

  /** Aborting a Durable Object undoes the writes that it made since it last waited. */
  fault(): void {
    if ("storage" in this.#ctx) this.#ctx.abort(FAULT);
  }

  #residenceOn(instance: Instance): Residence<State> {
    const residence = this.#residences.get(instance) ?? { owner: new Owner(instance, this) };
    this.#residences.set(instance, residence);
    return residence;
  }
}
