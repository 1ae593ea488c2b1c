// One owner's timers. Most are deadlines, which are stopped within milliseconds, and the runtime's own timers
// cost a twentieth of a small call. So a long one is only noted at first, and is set if it is still wanted later.

const NOTED_FOR_MS = 100;

export class Timers {
  #onTime: (key: number) => void;
  #set = new Map<number, number>();
  /** When each is due. */
  #noted = new Map<number, number>();
  #isReviewDue = false;

  constructor(onTime: (key: number) => void) {
    this.#onTime = onTime;
  }

  start(key: number, delay: number): void {
    if (delay <= NOTED_FOR_MS) return this.#setTimer(key, delay);
    if (!this.#isReviewDue) setTimeout(() => this.#review(), NOTED_FOR_MS);
    this.#isReviewDue = true;
    this.#noted.set(key, Date.now() + delay);
  }

  stop(key: number): void {
    if (this.#noted.delete(key)) return;
    clearTimeout(this.#set.get(key) ?? null);
    this.#set.delete(key);
  }

  stopAll(): void {
    this.#noted.clear();
    for (const key of this.#set.keys()) this.stop(key);
  }

  #review(): void {
    this.#isReviewDue = false;
    for (const [key, due] of this.#noted) this.#setTimer(key, due - Date.now());
    this.#noted.clear();
  }

  #setTimer(key: number, delay: number): void {
    const onTime = () => {
      this.#set.delete(key);
      this.#onTime(key);
    };
    this.#set.set(key, setTimeout(onTime, delay));
  }
}
