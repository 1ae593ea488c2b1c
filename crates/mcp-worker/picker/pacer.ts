// Keeps the picker's calls within the host's allowance of 120 a minute.
//
// It is a token bucket. Any minute has at most BURST + 60,000 / REFILL_MS = 110 paced calls. The other ten
// are for the hand-over, which must not wait.

const BURST = 20;
const REFILL_MS = 60_000 / 90;

export class Pacer {
  /** When the bucket will be full again, counting the turns that are still waiting. */
  #fullAt = -Infinity;

  /** Resolves when one more call may be made. */
  async turn(): Promise<void> {
    const now = performance.now();
    this.#fullAt = Math.max(this.#fullAt, now) + REFILL_MS;
    const wait = this.#fullAt - now - BURST * REFILL_MS;
    if (wait > 0) await new Promise((resolve) => setTimeout(resolve, wait));
  }
}
