// One action, from its prompt to its outcome.
//
// The host only knows whether the action still waits for a decision. What became of it is the gatekeeper's to say,
// so that is always taken from `getActionResult`, and never from the button that was pressed.

// A failed result has no field for these two cases, only a sentence in its message.
const MAY_HAVE_RUN = /may or may not have taken effect|the call probably ran/;
const STILL_APPROVABLE = /can still approve it again, so do not repeat it\.$/;

export class Action {
  #binding;
  #actionId;
  #description;
  #result;
  #isWaiting = true;
  #isBeingApproved = false;
  #approvedBy = "rule";
  /** Why the last decision, or the last look at the result, failed. */
  #error;

  /** `pending` is what the Gadget's call returned. */
  constructor(binding, pending) {
    const { id, rig } = binding;
    this.#binding = binding;
    this.#actionId = pending.actionId;
    this.#result = pending;
    this.#description = rig.actions.find(
      (action) => action.binding === id && action.id === pending.actionId,
    ).description;
  }

  get view() {
    const { title, description, autoApprovable, actionKind } = this.#description;
    const rule = this.#binding.rules.has(actionKind?.tag) ? "set" : "offered";
    return {
      // Cloudflare OS prints the binding's title beside an action's own.
      prompt: { title: `${this.#binding.view.title} · ${title}`, description },
      state: this.#state(),
      isWaiting: this.#isWaiting,
      rule: autoApprovable ? rule : undefined,
      result: this.#result,
      error: this.#result.status === "pending" ? this.#error : undefined,
    };
  }

  async refresh() {
    if (!this.#isWaiting) return;
    const { id, rig } = this.#binding;
    try {
      // In this order, an action that no longer waits is sure to have its last result.
      const isWaiting = (await rig.waiting(id)).includes(this.#actionId);
      const result = await rig.result(id, this.#actionId);
      if (!this.#isWaiting) return;
      this.#isWaiting = isWaiting;
      this.#result = result;
    } catch (error) {
      this.#error = error.message;
    }
  }

  /** Returns at once, since the call may run for minutes. If it fails, the host keeps the action waiting. */
  approve() {
    if (this.#isBeingApproved) return;
    this.#isBeingApproved = true;
    this.#approvedBy = "person";
    this.#error = undefined;
    this.#binding.rig
      .approve(this.#binding.id, this.#actionId)
      .catch((error) => (this.#error = error.message))
      .then(() => this.refresh())
      .then(() => (this.#isBeingApproved = false));
  }

  async alwaysApprove() {
    const { id, rig, rules } = this.#binding;
    const { autoApprovable, actionKind } = this.#description;
    if (!autoApprovable) throw new Error("No rule may approve this action.");
    await rig.autoApprove(id, actionKind.tag);
    rules.add(actionKind.tag);
  }

  reject() {
    return this.#binding.rig.reject(this.#binding.id, this.#actionId);
  }

  #state() {
    const { status, phase, message, results = [] } = this.#result;
    if (phase === "running" || (this.#isBeingApproved && this.#isWaiting)) return "running";
    if (status === "pending") return "waiting";
    if (status === "rejected") return "rejected";
    if (status === "failed" && STILL_APPROVABLE.test(message) && !this.#binding.isDisconnected)
      return "retryable";
    if ([this.#result, ...results].some((result) => MAY_HAVE_RUN.test(result.message))) return "unknown";
    // A batch that is over is "ok", however many of its calls ran.
    const answered = results.filter((result) => result.status === "ok").length;
    if (answered < results.length) return answered ? "partial" : "failed";
    if (status === "failed") return "failed";
    return this.#approvedBy === "rule" ? "approvedByRule" : "approved";
  }
}
