// The last step: a binding's types, and a form that calls its tools as a Gadget would.
import { api, type Binding, type Schema } from "./api.ts";
import { attempt, byId, element, messageOf } from "./dom.ts";

const BLANKS = new Map<unknown, unknown>(
  Object.entries({ string: "", integer: 0, number: 0, boolean: false, array: [], object: {} }),
);

export function showCaller(binding: Binding | undefined, refresh: () => Promise<void>): void {
  const form = byId("caller", HTMLFormElement);
  form.hidden = !binding;
  if (!binding) return;
  const menu = byId("tool", HTMLSelectElement);
  const args = byId("arguments", HTMLTextAreaElement);
  const problem = byId("call-problem", HTMLElement);

  const group = (label: string, mode: string) => {
    const options = binding.tools
      .filter((tool) => tool.mode === mode)
      .map(({ name }) => new Option(name, name));
    return options.length ? [element("optgroup", { label }, ...options)] : [];
  };
  menu.replaceChildren(...group("Runs without asking", "read"), ...group("Needs approval", "action"));
  const showTool = () => {
    const tool = binding.tools.find(({ name }) => name === menu.value);
    byId("tool-description", HTMLElement).textContent = tool?.description ?? "";
    args.value = JSON.stringify(exampleArguments(tool?.inputSchema), null, 2);
    problem.textContent = "";
  };
  menu.onchange = showTool;
  showTool();

  byId("types", HTMLElement).textContent = binding.types;
  byId("binding-name", HTMLElement).textContent = `env.${binding.suggestedBindingName}`;
  form.onsubmit = (event) => {
    event.preventDefault();
    void attempt(byId("call", HTMLElement), problem, async () => {
      await api("call", menu.value, parseArguments(args.value));
      await refresh();
    });
  };
}

function parseArguments(text: string): unknown {
  try {
    return JSON.parse(text.trim() || "{}");
  } catch (error) {
    throw new Error(`The arguments are not JSON: ${messageOf(error)}`, { cause: error });
  }
}

function exampleArguments(schema: Schema | undefined): Record<string, unknown> {
  const required = Array.isArray(schema?.required) ? schema.required : [];
  return Object.fromEntries(required.map((name) => [name, example(schema?.properties?.[name] ?? {})]));
}

function example(schema: Schema): unknown {
  return (
    schema.const ??
    schema.enum?.[0] ??
    schema.default ??
    schema.examples?.[0] ??
    BLANKS.get(schema.type) ??
    null
  );
}
