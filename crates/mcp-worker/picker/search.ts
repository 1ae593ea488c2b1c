import type { Tool } from "./contract.ts";

const searchable = new WeakMap<Tool, string>();

/** Matches tools that hold every word of the query, however names are cased or joined. */
export function matcher(query: string): (tool: Tool) => boolean {
  const words = query
    .split(/[\s_-]+/)
    .map(fold)
    .filter(Boolean);
  return (tool) => words.every((word) => textOf(tool).includes(word));
}

function textOf(tool: Tool): string {
  const text = searchable.get(tool) ?? fold(`${tool.name} ${tool.title} ${tool.summary}`);
  searchable.set(tool, text);
  return text;
}

function fold(text: string): string {
  return text.toLowerCase().replace(/[_-]/g, "");
}
