// The two Durable Object classes. The host probes for optional methods, so unknown ones must fail natively.
import { DurableObject } from "cloudflare:workers";
import { type Answer, Core } from "./core.ts";
import { type Queue, Session } from "./session.ts";

interface Observer {
  id: string;
  verifier: unknown;
}

export class McpAccount extends DurableObject {
  #core = new Core(this.ctx, this.env, (rust) => rust.AccountState);

  begin(callback: unknown): Answer<string> {
    return this.#core.run((account) => account.begin(callback));
  }

  answer(question: string): Answer<string> {
    return this.#core.run((account) => account.answer(question));
  }

  list(question: string): Answer<unknown> {
    return this.#core.run((account) => account.list(question));
  }

  alarm(): Answer<void> {
    return this.#core.run((account) => account.alarm());
  }
}

export class McpGatekeeperImpl extends DurableObject<Cloudflare.Env, object> {
  #core = new Core(this.ctx, this.env, (rust) => rust.BindingState);

  describe(): Answer<unknown> {
    return this.#core.run((binding) => binding.describe());
  }

  getTypeScriptTypes(): Answer<string> {
    return this.#core.run((binding) => binding.types());
  }

  getAutoApprovableActions(): Answer<unknown> {
    return this.#core.run((binding) => binding.autoApprovableActions());
  }

  startSession(queue: Queue): Session {
    return new Session(this.#core, queue);
  }

  applyAction(id: unknown): Answer<void> {
    return this.#core.run((binding) => binding.applyAction(id));
  }

  rejectAction(id: unknown): Answer<void> {
    return this.#core.run((binding) => binding.rejectAction(id));
  }

  async revertAction(): Promise<{ message: string }> {
    return { message: await this.#core.run((binding) => binding.revertAction()) };
  }

  addObserver(_id: unknown, verifier: unknown): Answer<void> {
    return this.#core.run((binding) => binding.addObserver(this.ctx, verifier));
  }

  removeObserver(): void {}

  /** All that a binding reads is one subresource, so this is `addObserver` for each of them. */
  async verifyObserverAccess(observers: Observer[]): Promise<{ allowedObserverIds: string[] }> {
    const verdicts = await Promise.allSettled(
      observers.map(async ({ id, verifier }) => this.addObserver(id, verifier)),
    );
    const allowed = observers.filter((_, index) => verdicts[index]?.status === "fulfilled");
    return { allowedObserverIds: allowed.map(({ id }) => id) };
  }

  getHistoricalSubresources(): Answer<string[]> {
    return this.#core.run((binding) => binding.historicalSubresources());
  }
}
