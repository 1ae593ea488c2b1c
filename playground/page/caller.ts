// The last step: a binding's types, and a form that finds and calls its tools as a Gadget would.
import { revealCall } from "./activity.ts";
import { api, type Binding, type Tool } from "./api.ts";
import { attempt, byId, element, messageOf } from "./dom.ts";
import { exampleArguments, exampleBatch } from "./examples.ts";

const form = byId("caller", HTMLFormElement);
const search = byId("search", HTMLInputElement);
const menu = byId("tool", HTMLSelectElement);
const description = byId("tool-description", HTMLElement);
const args = byId("arguments", HTMLTextAreaElement);
const problem = byId("call-problem", HTMLElement);
const callButton = byId("call", HTMLButtonElement);
/** It is told apart by identity, since a server may have a tool of any name. */
const batchOption = new Option("$batch");
/** Counts changes of the binding, the search and the menu, so that a late answer to an earlier one is dropped. */
let changes = 0;

export function showCaller(binding: Binding | undefined, refresh: () => Promise<void>): void {
  form.hidden = !binding;
  if (!binding) return;
  byId("types", HTMLElement).textContent = binding.types;
  byId("binding-name", HTMLElement).textContent = `env.${binding.name}`;

  search.value = "";
  search.oninput = () => offerTools(binding).catch(showProblem);
  search.onkeydown = (event) => {
    // Enter would submit the form, and so call a tool that nobody has looked at.
    if (event.key === "Enter") event.preventDefault();
  };
  menu.onchange = () => showChoice(binding).catch(showProblem);
  offerTools(binding).catch(showProblem);

  form.onsubmit = (event) => {
    event.preventDefault();
    void attempt(callButton, problem, async () => {
      const call = isBatchChosen()
        ? await api("batch", binding.id, args.value)
        : await api("callTool", binding.id, menu.value, args.value);
      await refresh();
      revealCall(call);
    });
  };
}

async function offerTools(binding: Binding): Promise<void> {
  const change = ++changes;
  const query = search.value.trim();
  const withMode = (mode: Tool["mode"]) => options(binding.tools.filter((tool) => tool.mode === mode));
  const groups = query
    ? { "Best matches first": options(await api("listTools", binding.id, { search: query })) }
    : {
        "Runs without asking": withMode("read"),
        "Needs approval": withMode("action"),
        "Several calls, one approval": binding.tools.length ? [batchOption] : [],
      };
  if (change !== changes) return;
  menu.replaceChildren();
  for (const [label, members] of Object.entries(groups)) {
    if (members.length) menu.append(element("optgroup", { label }, ...members));
  }
  menu.selectedIndex = 0;
  await showChoice(binding);
}

async function showChoice(binding: Binding): Promise<void> {
  const change = ++changes;
  const isBatch = isBatchChosen();
  const repeated = binding.tools.find(({ mode }) => mode === "action") ?? binding.tools[0];
  const name = isBatch ? repeated?.name : menu.value;
  let tool = binding.tools.find((listed) => listed.name === name);
  // A long listing leaves out schemas, and then tools.
  if (name && !tool?.inputSchema) [tool] = await api("listTools", binding.id, { name });
  if (change !== changes) return;

  problem.textContent = "";
  callButton.disabled = !tool;
  if (!tool) {
    description.textContent = "No granted tool matches.";
    args.value = "";
  } else if (isBatch) {
    description.textContent =
      "Runs these calls in order after one approval, and stops at the first that fails.";
    const lines = exampleBatch(tool).map((call) => `  ${JSON.stringify(call)}`);
    args.value = `[\n${lines.join(",\n")}\n]`;
  } else {
    description.textContent = tool.description ?? "";
    args.value = JSON.stringify(exampleArguments(tool), null, 2);
  }
}

function isBatchChosen(): boolean {
  return menu.selectedOptions[0] === batchOption;
}

function options(tools: Tool[]): HTMLOptionElement[] {
  return tools.map(({ name }) => new Option(name, name));
}

function showProblem(error: unknown): void {
  problem.textContent = messageOf(error);
}
