// A listbox that draws only the rows in view, so that its cost does not grow with the catalog.
import { type Content, element } from "./dom.ts";
import type { Row } from "./row.ts";
import { code, exclusionNote, optionalNote, prose } from "./wording.ts";

const ROW_HEIGHT = 50;
/** The half row shows that there is more to scroll to. */
const ROWS_IN_VIEW = 5.5;
const SPARE_ROWS = 6;

export class ToolList {
  readonly #box: HTMLElement;
  readonly #canvas = element("div", { className: "canvas" });
  readonly #onToggle: (row: Row) => void;
  readonly #drawn = new Map<number, HTMLElement>();
  #rows: Row[] = [];
  #active = 0;

  constructor(box: HTMLElement, onToggle: (row: Row) => void) {
    this.#box = box;
    this.#onToggle = onToggle;
    document.body.style.setProperty("--row", `${ROW_HEIGHT}px`);
    box.append(this.#canvas);
    box.addEventListener("scroll", () => this.#draw());
    box.addEventListener("keydown", (event) => this.#onKey(event));
  }

  /** Sizes the box for the whole catalog, so that searching does not make the dialog jump. */
  reserve(rows: number): void {
    document.body.style.setProperty("--rows", `${Math.min(rows, ROWS_IN_VIEW)}`);
  }

  rewind(): void {
    this.#active = 0;
    this.#box.scrollTop = 0;
  }

  setTickable(tickable: boolean): void {
    this.#box.ariaReadOnly = String(!tickable);
  }

  show(rows: Row[]): void {
    this.#rows = rows;
    this.#canvas.style.height = `${rows.length * ROW_HEIGHT}px`;
    this.#canvas.replaceChildren();
    this.#drawn.clear();
    this.#draw();
  }

  #onKey(event: KeyboardEvent): void {
    const page = Math.floor(ROWS_IN_VIEW);
    const targets: Record<string, number> = {
      ArrowDown: this.#active + 1,
      ArrowUp: this.#active - 1,
      PageDown: this.#active + page,
      PageUp: this.#active - page,
      Home: 0,
      End: Infinity,
    };
    const toggles = event.key === " " || event.key === "Enter";
    const target = toggles ? this.#active : targets[event.key];
    if (target === undefined) return;
    event.preventDefault();
    this.#activate(Math.max(0, Math.min(target, this.#rows.length - 1)));
    if (toggles) this.#toggleActive();
  }

  #activate(index: number): void {
    this.#active = index;
    const top = index * ROW_HEIGHT;
    const { scrollTop, clientHeight } = this.#box;
    this.#box.scrollTop = Math.min(top, Math.max(scrollTop, top + ROW_HEIGHT - clientHeight));
    this.#draw();
  }

  #toggleActive(): void {
    const row = this.#rows[this.#active];
    if (row && this.#box.ariaReadOnly === "false") this.#onToggle(row);
  }

  /** The active row stays drawn when out of view, because assistive technology points at it. */
  #draw(): void {
    const first = Math.floor(this.#box.scrollTop / ROW_HEIGHT) - SPARE_ROWS;
    const span = Array.from({ length: ROWS_IN_VIEW + 2 * SPARE_ROWS + 1 }, (_, offset) => first + offset);
    const wanted = new Set([...span, this.#active].toSorted((a, b) => a - b));
    for (const [index, node] of this.#drawn) {
      if (wanted.has(index)) continue;
      node.remove();
      this.#drawn.delete(index);
    }
    let previous: HTMLElement | undefined;
    for (const index of wanted) {
      const row = this.#rows[index];
      if (!row) continue;
      const node = this.#drawn.get(index) ?? this.#insert(row, index, previous);
      node.classList.toggle("active", index === this.#active);
      previous = node;
    }
    const active = this.#drawn.get(this.#active);
    if (active) this.#box.setAttribute("aria-activedescendant", active.id);
    else this.#box.removeAttribute("aria-activedescendant");
  }

  #insert(row: Row, index: number, previous: HTMLElement | undefined): HTMLElement {
    const node = element(
      "div",
      {
        id: `tool-${index}`,
        className: row.exclusion ? "tool excluded" : "tool",
        role: "option",
        ariaSelected: String(row.ticked || row.granted),
        ariaPosInSet: String(index + 1),
        ariaSetSize: String(this.#rows.length),
        onclick: () => {
          this.#activate(index);
          this.#toggleActive();
        },
      },
      ...rowContent(row),
    );
    node.style.top = `${index * ROW_HEIGHT}px`;
    if (previous) previous.after(node);
    else this.#canvas.prepend(node);
    this.#drawn.set(index, node);
    return node;
  }
}

function rowContent(row: Row): Content {
  const { name, title, summary } = row.tool;
  const heading: Content = [code(name)];
  if (!name.endsWith(title)) heading.push(" ", element("bdi", {}, prose(title)));
  const caveat = row.exclusion ? exclusionNote(row.exclusion) : row.optional && optionalNote(row.optional);
  const warns = caveat && (row.ticked || !row.exclusion);
  const detail = element(
    "div",
    { className: warns ? "detail warn" : "detail" },
    ...(caveat || [prose(summary)]),
  );
  detail.title = detail.textContent;
  return [
    element("span", { className: "tick" }),
    element("div", { className: "text" }, element("div", { className: "name" }, ...heading), detail),
    badge(row),
  ];
}

function badge({ exclusion, runsUnasked, preApprovable }: Row): HTMLElement {
  if (exclusion) return element("span", { className: "badge" }, "Left out");
  if (runsUnasked) return element("span", { className: "badge unasked" }, "Runs without asking");
  return element(
    "span",
    { className: "badge asks" },
    preApprovable ? "Needs approval or a rule" : "Needs approval",
  );
}
