// The buttons that tick, untick or permit many tools at once. Each acts only on the rows that the search shows.
import type { Permission } from "./contract.ts";
import { byId, update } from "./dom.ts";
import type { Row } from "./row.ts";
import type { Selection } from "./selection.ts";
import { count, number } from "./wording.ts";

export class BulkChoices {
  readonly #selection: Selection;
  #shown: Row[] = [];

  /** `onChange` is told whether the change ticked tools. */
  constructor(selection: Selection, onChange: (hasTicked: boolean) => void) {
    this.#selection = selection;
    const onClick = (id: string, change: () => void) => {
      byId(id, HTMLElement).onclick = () => {
        selection.inBulk(change);
        onChange(id === "tick-reads");
      };
    };
    onClick("tick-reads", () => this.#tickReads());
    onClick("clear", () => this.#shown.forEach(({ tool }) => selection.untick(tool.name)));
    onClick("permit-none", () =>
      this.#actions().forEach(({ tool }) => selection.permit(tool.name, undefined)),
    );
    onClick("permit-rule", () => this.#permit("rule"));
    onClick("permit-read", () => this.#permit("read"));
    byId("undo", HTMLElement).onclick = () => {
      selection.undo();
      onChange(false);
      byId("tools", HTMLElement).focus();
    };
  }

  /** While a preview is awaited, the rows are about to change. */
  setEnabled(enabled: boolean): void {
    for (const button of document.querySelectorAll<HTMLButtonElement>("#bulk button, #permit-all button"))
      button.disabled = !enabled;
  }

  show(shown: Row[], isSearch: boolean, isAll: boolean): void {
    this.#shown = shown;
    update(byId("tick-reads", HTMLElement), isSearch ? "Select these reads" : "Select all reads");
    update(byId("clear", HTMLElement), isSearch ? "Clear these" : "Clear");
    byId("undo", HTMLElement).hidden = !this.#selection.canUndo;

    const actions = this.#actions();
    const destructive = actions.filter(({ tool }) => tool.destructive).length;
    const which = count(actions.length, isAll ? "action" : "chosen action");
    byId("permit-all", HTMLElement).hidden = actions.length === 0;
    const except = destructive ? `, except ${number(destructive)} called destructive` : "";
    update(byId("permit-which", HTMLElement), `For ${isSearch ? `the ${which} found` : which}${except}:`);
    byId("permit-rule", HTMLElement).hidden = !this.#permittable("rule").length;
    // Hardly any server only reads, so the person must first have searched for or ticked the tools that do.
    byId("permit-read", HTMLElement).hidden = !this.#permittable("read").length || (isAll && !isSearch);
  }

  /** Passes over reads that might ignore a limit: each of those deserves its own decision. */
  #tickReads(): void {
    for (const { tool, exclusion, optional } of this.#shown) {
      if (tool.mode === "read" && !exclusion && !optional) this.#selection.tick(tool.name);
    }
  }

  #permit(permission: Permission): void {
    for (const { tool } of this.#permittable(permission)) this.#selection.permit(tool.name, permission);
  }

  #actions(): Row[] {
    return this.#shown.filter(({ wanted, offers }) => wanted && offers.length > 0);
  }

  #permittable(permission: Permission): Row[] {
    return this.#actions().filter(({ tool, offers }) => !tool.destructive && offers.includes(permission));
  }
}
