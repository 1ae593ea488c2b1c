import { RpcTarget } from "cloudflare:workers";
import { checked } from "./shapes.mjs";

/** What a session is given to report its reads and submit its writes. */
export class ApprovalQueue extends RpcTarget {
  #host;
  #binding;

  constructor(host, binding) {
    super();
    this.#host = host;
    this.#binding = binding;
    host.queues.opened++;
  }

  async authorizeObservation(description) {
    await this.#host.admit("observations", {
      binding: this.#binding,
      description: checked("observation", description),
    });
  }

  async submitAction(id, description) {
    const action = {
      binding: this.#binding,
      id: checked("actionId", id),
      description: checked("action", description),
    };
    await this.#host.admit("actions", action);
    await this.#host.applyByRule(action);
  }

  [Symbol.dispose]() {
    this.#host.queues.disposed++;
  }
}

/** Keeps calls to the queue waiting until a test lets them through. */
export class Hold {
  #reached = Promise.withResolvers();
  #released = Promise.withResolvers();

  get reached() {
    return this.#reached.promise;
  }

  wait(record) {
    this.#reached.resolve(record);
    return this.#released.promise;
  }

  release() {
    this.#released.resolve();
  }
}
