import { loadBuild, typecheck } from "../../harness/index.mjs";

export const object = (properties, required) => ({ type: "object", properties, required });
export const string = { type: "string" };

/** The Worker, with its clock set this many minutes ahead. */
export function aheadBy(minutes) {
  const built = loadBuild("mcp");
  const [main] = built.modules;
  main.contents = `{ const { now } = Date; Date.now = () => now() + ${minutes * 60_000}; }\n${main.contents}`;
  return built;
}

/** Compiles a Gadget against a binding's types. Its session is `s`, and each `refused` line must be an error. */
export async function compileGadget(rig, binding, { accepted = [], refused = [], beside = {} }) {
  const { tsType } = await rig.describe(binding);
  const gadget = [
    `import type { ${tsType} } from "./session";`,
    `declare const s: ${tsType};`,
    ...accepted.map((line) => `${line};`),
    ...refused.map((line) => `// @ts-expect-error\n${line};`),
  ];
  await typecheck({ ...beside, "session.ts": await rig.types(binding), "gadget.ts": gadget.join("\n") });
}
