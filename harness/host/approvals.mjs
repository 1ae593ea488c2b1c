/**
 * The actions that wait for a decision, and the user's rules for approving them unasked.
 *
 * A person may decide in any order. Rules only ever take the oldest waiting action of a binding, so one that needs
 * a person, or that fails, holds back all that came after it. Nobody waits for the rules to run.
 */
export class Approvals {
  #kv;
  #apply;
  /** By binding, the end of the last run of its rules. Runs take turns, so no two apply the same action. */
  #runs = new Map();

  /** `apply(binding, id)` has the gatekeeper perform an action. */
  constructor(kv, apply) {
    this.#kv = kv;
    this.#apply = apply;
  }

  /** Oldest first: `{ id, autoApprovable, tag }`. */
  waiting(binding) {
    return this.#kv.get(`waiting:${binding}`) ?? [];
  }

  /** The action waits from now on, unless `admit()` throws. It can be decided before `admit()` has ended. */
  async submit({ binding, id, description: { autoApprovable, actionKind } }, admit) {
    const action = { id, autoApprovable, tag: actionKind?.tag };
    this.#kv.put(`waiting:${binding}`, [...this.waiting(binding), action]);
    try {
      await admit();
    } catch (error) {
      this.remove(binding, id);
      throw error;
    }
    if (this.#hasRule(binding, action)) this.#startRules(binding);
  }

  async approve(binding, id) {
    await this.#perform(binding, id);
    this.#startRules(binding);
  }

  remove(binding, id) {
    const others = this.waiting(binding).filter((action) => action.id !== id);
    this.#kv.put(`waiting:${binding}`, others);
  }

  addRule(binding, tag) {
    this.#kv.put(`rule:${binding}:${tag}`, true);
    this.#startRules(binding);
  }

  /** Resolves when every run that has been started has ended. */
  async idle() {
    await Promise.all(this.#runs.values());
  }

  #hasRule(binding, { autoApprovable, tag }) {
    return autoApprovable === true && this.#kv.get(`rule:${binding}:${tag}`);
  }

  #startRules(binding) {
    const previous = this.#runs.get(binding) ?? Promise.resolve();
    // An action that fails ends the run and goes on waiting. Nobody is shown the error.
    const run = previous.then(() => this.#runRules(binding)).catch(() => {});
    this.#runs.set(binding, run);
  }

  async #runRules(binding) {
    while (true) {
      const [oldest] = this.waiting(binding);
      if (!oldest || !this.#hasRule(binding, oldest)) return;
      await this.#perform(binding, oldest.id);
    }
  }

  async #perform(binding, id) {
    await this.#apply(binding, id);
    this.remove(binding, id);
  }
}
