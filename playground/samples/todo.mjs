import { z } from "zod";

/** A to-do list, kept in memory. */
export function todoList() {
  const todos = new Map([
    [1, { title: "Connect an MCP server", done: true }],
    [2, { title: "Approve a write", done: false }],
  ]);
  let lastId = todos.size;
  const line = (id) => {
    const { title, done } = find(id);
    return `${id}. [${done ? "x" : " "}] ${title}`;
  };
  const find = (id) => {
    if (!todos.has(id)) throw new Error(`There is no to-do ${id}.`);
    return todos.get(id);
  };
  const byId = z.object({ id: z.int().meta({ description: "The to-do's number.", examples: [2] }) });

  const tools = [
    {
      name: "list_todos",
      description: "List the to-dos, oldest first.",
      inputSchema: z.object({ done: z.boolean().optional().describe("Only finished, or only unfinished.") }),
      annotations: { readOnlyHint: true },
      run({ done }) {
        const ids = [...todos.keys()].filter((id) => done === undefined || find(id).done === done);
        return ids.map(line).join("\n") || "Nothing to do.";
      },
    },
    {
      name: "get_todo",
      description: "Fetch one to-do by its number.",
      inputSchema: byId,
      annotations: { readOnlyHint: true },
      run: ({ id }) => line(id),
    },
    {
      name: "draw_progress",
      description: "Draw a picture of how much is done.",
      inputSchema: z.object({}),
      annotations: { readOnlyHint: true },
      run() {
        const done = [...todos.values()].filter((todo) => todo.done).length;
        return [
          { type: "text", text: `${done} of ${todos.size} done.` },
          { type: "image", mimeType: "image/svg+xml", data: btoa(ring(done / (todos.size || 1))) },
        ];
      },
    },
    {
      name: "add_todo",
      description: "Add a to-do to the end of the list.",
      inputSchema: z.object({
        title: z.string().meta({
          description: "What to do.",
          examples: ["Buy oat milk", "Water the plants", "Book the train"],
        }),
      }),
      annotations: { destructiveHint: false },
      run({ title }) {
        todos.set(++lastId, { title, done: false });
        return `Added ${line(lastId)}`;
      },
    },
    {
      name: "complete_todo",
      description: "Mark a to-do as done.",
      inputSchema: byId,
      annotations: { destructiveHint: false, idempotentHint: true },
      run({ id }) {
        find(id).done = true;
        return line(id);
      },
    },
    {
      name: "delete_todo",
      description: "Delete a to-do for good.",
      inputSchema: byId,
      annotations: { destructiveHint: true },
      run({ id }) {
        const deleted = line(id);
        todos.delete(id);
        return `Deleted ${deleted}`;
      },
    },
  ];
  return { name: "To-do list", tools };
}

function ring(share) {
  const percent = Math.round(share * 100);
  return `<svg xmlns="http://www.w3.org/2000/svg" width="96" height="96" viewBox="-48 -48 96 96">
    <g fill="none" stroke-width="12" transform="rotate(-90)">
      <circle r="40" stroke="#8884"/>
      <circle r="40" stroke="#2f9e5f" pathLength="100" stroke-dasharray="${percent} 100"/>
    </g>
    <text y="7" text-anchor="middle" font-family="sans-serif" font-size="20" fill="#2f9e5f">${percent}%</text>
  </svg>`;
}
