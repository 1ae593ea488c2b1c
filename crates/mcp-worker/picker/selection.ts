// What the person has said of single tools: ticks and permissions, each up to its cap, with one step of undo.
import type { Account, Permission } from "./contract.ts";

export class Selection {
  readonly maxTicks: number;
  readonly maxPermitted: number;
  #ticks: Set<string>;
  #permissions = new Map<string, Permission>();
  /** The state before the last bulk change, until anything else changes. */
  #before: [Set<string>, Map<string, Permission>] | undefined;

  constructor(account: Account, ticks: string[] | undefined) {
    this.maxTicks = account.maxNamedTools;
    this.maxPermitted = account.maxPermittedTools;
    this.#ticks = new Set(ticks);
  }

  get ticks(): ReadonlySet<string> {
    return this.#ticks;
  }

  get permissions(): ReadonlyMap<string, Permission> {
    return this.#permissions;
  }

  get canUndo(): boolean {
    return this.#before !== undefined;
  }

  tick(name: string): void {
    this.#before = undefined;
    if (this.#ticks.size < this.maxTicks) this.#ticks.add(name);
  }

  /** The permission goes too, so that ticking the tool again does not bring it back unseen. */
  untick(name: string): void {
    this.#ticks.delete(name);
    this.permit(name, undefined);
  }

  permit(name: string, permission: Permission | undefined): void {
    this.#before = undefined;
    this.#permissions.delete(name);
    if (permission && this.#permissions.size < this.maxPermitted) this.#permissions.set(name, permission);
  }

  inBulk(change: () => void): void {
    const [ticks, permissions] = [new Set(this.#ticks), new Map(this.#permissions)];
    change();
    this.#before = [ticks, permissions];
  }

  undo(): void {
    if (this.#before) [this.#ticks, this.#permissions] = this.#before;
    this.#before = undefined;
  }

  clear(): void {
    this.#ticks.clear();
    this.#permissions.clear();
    this.#before = undefined;
  }
}
