// "Limit to…": picks arguments, and the values that every call must give them.
import type { Account, Limit } from "./contract.ts";
import { byId, element, update } from "./dom.ts";
import type { Suggestion } from "./suggestions.ts";
import { code, count, literal, quoted } from "./wording.ts";

const SUGGESTIONS_SHOWN = 6;

export class LimitsEditor {
  readonly #opener = byId("limit", HTMLButtonElement);
  readonly #finder = byId("finder", HTMLElement);
  readonly #query = byId("find-argument", HTMLInputElement);
  readonly #suggestions = byId("suggestions", HTMLElement);
  readonly #container = byId("limits", HTMLElement);
  readonly #account: Account;
  readonly #onChange: () => void;
  #rows: LimitRow[] = [];
  #arguments: Suggestion[] = [];

  constructor(account: Account, limits: Limit[], onChange: () => void) {
    this.#account = account;
    this.#onChange = onChange;
    for (const limit of limits) this.#add(limit);
    this.#opener.onclick = () => this.#setOpen(this.#opener.ariaExpanded !== "true");
    this.#query.oninput = () => this.#suggest();
    this.#query.onkeydown = ({ key }) => {
      if (key === "Enter") this.#suggestions.querySelector("button")?.click();
    };
    this.#finder.onkeydown = ({ key }) => {
      if (key === "Escape") this.#setOpen(false);
    };
  }

  get limits(): Limit[] {
    return this.#rows.map(({ argument, values }) => ({ argument, values }));
  }

  offer(suggestions: Suggestion[]): void {
    this.#arguments = suggestions;
    this.#suggest();
  }

  #setOpen(open: boolean): void {
    this.#finder.hidden = !open;
    this.#opener.ariaExpanded = String(open);
    this.#query.value = "";
    this.#suggest();
    (open ? this.#query : this.#opener).focus();
  }

  #suggest(): void {
    const max = this.#account.maxLimitedArguments;
    if (this.#rows.length >= max)
      return update(this.#suggestions, `A grant can limit at most ${count(max, "argument")}.`);
    const query = this.#query.value.trim().toLowerCase();
    const buttons = this.#arguments
      .filter(({ name }) => name.toLowerCase().includes(query))
      .filter(({ name }) => !this.#rows.some(({ argument }) => argument === name))
      .toSorted((a, b) => Number(b.name.toLowerCase() === query) - Number(a.name.toLowerCase() === query))
      .slice(0, SUGGESTIONS_SHOWN)
      .map((use) => this.#suggestion(use));
    const none = query
      ? "No tool in the grant has such an argument that can be limited."
      : "There is no argument to limit.";
    update(this.#suggestions, ...(buttons.length ? buttons : [none]));
  }

  #suggestion({ name, tools }: Suggestion): HTMLElement {
    const onclick = () => {
      const row = this.#add({ argument: name, values: [] });
      this.#setOpen(false);
      this.#onChange();
      row.focus();
    };
    const kept = tools ? count(tools, "tool") : "only for chosen tools";
    return element("button", { className: "chip", onclick }, code(name), ` ${kept}`);
  }

  #add(limit: Limit): LimitRow {
    const row = new LimitRow(limit, this.#account.maxLimitValues, this.#onChange, () => {
      this.#rows = this.#rows.filter((other) => other !== row);
      row.node.remove();
      this.#setOpen(false);
      this.#onChange();
    });
    this.#rows.push(row);
    this.#container.append(row.node);
    return row;
  }
}

class LimitRow {
  readonly argument: string;
  readonly node: HTMLElement;
  readonly #chips = element("span", { className: "chips" });
  readonly #input = element("input", { type: "text", spellcheck: false, autocomplete: "off" });
  readonly #entered: Set<string>;
  readonly #maxValues: number;
  readonly #onChange: () => void;

  constructor({ argument, values }: Limit, maxValues: number, onChange: () => void, onRemove: () => void) {
    this.argument = argument;
    this.#entered = new Set(values);
    this.#maxValues = maxValues;
    this.#onChange = onChange;
    this.#input.ariaLabel = `Value for ${literal(argument)}`;
    this.#input.oninput = onChange;
    this.#input.onkeydown = ({ key, isComposing }) => {
      if (key === "Enter" && !isComposing) this.#enter();
    };
    const label = element("span", {}, "Always sends ", code(argument), " as");
    const ariaLabel = `Remove the limit on ${literal(argument)}`;
    const remove = element("button", { className: "link", ariaLabel, onclick: onRemove }, "Remove");
    this.node = element("div", { className: "row" }, label, this.#chips, this.#input, remove);
    this.#draw();
  }

  /** Text still in the field counts too: nobody should lose a value for want of pressing Enter. */
  get values(): string[] {
    const typed = this.#input.value.trim();
    return [...(typed ? new Set([...this.#entered, typed]) : this.#entered)];
  }

  focus(): void {
    this.#input.focus();
  }

  #enter(): void {
    for (const value of this.values) this.#entered.add(value);
    this.#input.value = "";
    this.#draw();
  }

  #draw(): void {
    this.#chips.replaceChildren(...[...this.#entered].map((value) => this.#chip(value)));
    const full = this.#entered.size >= this.#maxValues;
    const hint = this.#entered.size ? "or another value" : "a value (Enter to allow several)";
    this.#input.readOnly = full;
    this.#input.placeholder = full ? `at most ${count(this.#maxValues, "value")}` : hint;
  }

  #chip(value: string): HTMLElement {
    const onclick = () => {
      this.#entered.delete(value);
      this.#draw();
      this.#onChange();
      this.focus();
    };
    const ariaLabel = `Remove the value ${literal(JSON.stringify(value))}`;
    return element("button", { className: "chip", ariaLabel, onclick }, quoted(value), " ×");
  }
}
