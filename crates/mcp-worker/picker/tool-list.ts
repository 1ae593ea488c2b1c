// A grid that draws only the rows in view, so that its cost does not grow with the catalog.
import type { Permission } from "./contract.ts";
import { element } from "./dom.ts";
import type { Row } from "./row.ts";
import { rowCells } from "./row-view.ts";

/** In a narrow frame a name gets the row's whole width and two lines. `picker.css` has the same query. */
const narrow = matchMedia("(max-width: 560px)");
const rowHeight = () => (narrow.matches ? 72 : 50);
/** The half row shows that there is more to scroll to. */
const ROWS_IN_VIEW = 5.5;
const SPARE_ROWS = 6;

export interface RowListener {
  onToggle(row: Row): void;
  onPermit(row: Row, permission: Permission | undefined): void;
}

export class ToolList {
  readonly #box: HTMLElement;
  readonly #canvas = element("div", { className: "canvas", role: "rowgroup" });
  readonly #listener: RowListener;
  readonly #drawn = new Map<number, HTMLElement>();
  #rows: Row[] = [];
  #active = 0;

  constructor(box: HTMLElement, listener: RowListener) {
    this.#box = box;
    this.#listener = listener;
    narrow.addEventListener("change", () => this.show(this.#rows));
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

  show(rows: Row[]): void {
    const wasInMenu = this.#canvas.contains(document.activeElement);
    this.#rows = rows;
    this.#box.ariaRowCount = String(rows.length);
    document.body.style.setProperty("--row", `${rowHeight()}px`);
    this.#canvas.style.height = `${rows.length * rowHeight()}px`;
    this.#canvas.replaceChildren();
    this.#drawn.clear();
    this.#draw();
    if (wasInMenu)
      (this.#drawn.get(this.#active)?.querySelector("select") ?? this.#box).focus({ preventScroll: true });
  }

  #onKey(event: KeyboardEvent): void {
    if (event.target !== this.#box) return;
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
    const top = index * rowHeight();
    const { scrollTop, clientHeight } = this.#box;
    this.#box.scrollTop = Math.min(top, Math.max(scrollTop, top + rowHeight() - clientHeight));
    this.#draw();
  }

  #toggleActive(): void {
    const row = this.#rows[this.#active];
    if (row) this.#listener.onToggle(row);
  }

  /** The active row stays drawn when out of view, because assistive technology points at it. */
  #draw(): void {
    const first = Math.floor(this.#box.scrollTop / rowHeight()) - SPARE_ROWS;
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
      // Tab goes from the list to the active row's menu, and then leaves the list.
      node.querySelector("select")?.setAttribute("tabindex", index === this.#active ? "0" : "-1");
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
        role: "row",
        ariaSelected: String(row.ticked || row.granted),
        ariaRowIndex: String(index + 1),
        onclick: ({ target }) => {
          if (target instanceof Element && target.closest("select")) return;
          this.#activate(index);
          this.#toggleActive();
        },
      },
      ...rowCells(row, (permission) => {
        this.#active = index;
        this.#listener.onPermit(row, permission);
      }),
    );
    node.style.top = `${index * rowHeight()}px`;
    if (previous) previous.after(node);
    else this.#canvas.prepend(node);
    this.#drawn.set(index, node);
    return node;
  }
}
