// Asks the Worker for previews, one at a time and always for the latest request.
//
// Requests made while one is waiting or in flight collapse into one. An answer to any but the latest is
// dropped, so whoever listens never hears of a stale one.
import type { Gatekeeper, Preview, PreviewRequest } from "./contract.ts";
import { messageOf } from "./dom.ts";
import type { Pacer } from "./pacer.ts";

export type Outcome = { preview: Preview } | { problem: string };

interface Wanted {
  request: PreviewRequest;
  onOutcome: (outcome: Outcome) => void;
}

export class Previewer {
  readonly #gatekeeper: Gatekeeper;
  readonly #pacer: Pacer;
  #wanted: Wanted | undefined;
  #running = false;

  constructor(gatekeeper: Gatekeeper, pacer: Pacer) {
    this.#gatekeeper = gatekeeper;
    this.#pacer = pacer;
  }

  /** Replaces any earlier request, whose `onOutcome` is then never called. */
  ask(request: PreviewRequest, onOutcome: (outcome: Outcome) => void): void {
    this.#wanted = { request, onOutcome };
    if (!this.#running) void this.#run();
  }

  cancel(): void {
    this.#wanted = undefined;
  }

  async #run(): Promise<void> {
    this.#running = true;
    await this.#pacer.turn();
    const asked = this.#wanted;
    const outcome = asked && (await this.#send(asked.request));
    this.#running = false;
    if (this.#wanted === undefined) return;
    if (this.#wanted === asked && outcome) {
      this.#wanted = undefined;
      asked.onOutcome(outcome);
    } else {
      void this.#run();
    }
  }

  async #send(request: PreviewRequest): Promise<Outcome> {
    try {
      return { preview: await this.#gatekeeper.preview(request) };
    } catch (error) {
      return { problem: messageOf(error) };
    }
  }
}
