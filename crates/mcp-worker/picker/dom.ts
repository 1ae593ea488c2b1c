// Builds elements from strings as text nodes, so that no text is ever read as markup.

export type Content = (Node | string)[];

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...content: Content
): HTMLElementTagNameMap[Tag] {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...content);
  return node;
}

export function byId<Kind extends HTMLElement>(id: string, kind: new () => Kind): Kind {
  const node = document.getElementById(id);
  if (!(node instanceof kind)) throw new Error(`The page has no ${kind.name} called ${id}.`);
  return node;
}

/** Leaves unchanged text alone, so that a screen reader does not announce a live region twice. */
export function update(region: HTMLElement, ...content: Content): void {
  const next = element("div", {}, ...content);
  if (next.textContent !== region.textContent) region.replaceChildren(...next.childNodes);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
