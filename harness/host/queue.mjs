import { RpcTarget } from "cloudflare:workers";
import { checked } from "./shapes.mjs";

/** What a session is given to report its reads and submit its writes. */
export class ApprovalQueue extends RpcTarget {
  #host;
  #binding;
  #approvals;

  constructor(host, binding, approvals) {
    super();
    this.#host = host;
    this.#binding = binding;
    this.#approvals = approvals;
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
    await this.#approvals.submit(action, () => this.#host.admit("actions", action));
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
