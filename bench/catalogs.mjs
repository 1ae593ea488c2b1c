// Checks that every tool of real catalogs is typed, found and callable, and prints what its types cost.
//
//   node bench/catalogs.mjs FOLDER
//
// FOLDER holds one `tools/list` result in each .json file. Needs `cargo xtask build mcp`.
import assert from "node:assert/strict";
import { readdir, readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { start, startServer, typecheck } from "../harness/index.mjs";
import { exampleOf } from "./example-arguments.mjs";

const RESERVED_METHODS = `then catch finally dup onRpcBroken constructor toString valueOf hasOwnProperty map
  callTool getActionResult listTools`.split(/\s+/);

const STUB_METHODS = "fetch connect alarm webSocketMessage webSocketClose webSocketError".split(" ");

const folder = process.argv[2];
if (!folder) {
  console.error("Usage: node bench/catalogs.mjs FOLDER");
  process.exit(2);
}
const files = (await readdir(folder)).filter((file) => file.endsWith(".json"));
assert.ok(files.length > 0, `There is no .json file in ${folder}.`);

const rig = await start();
try {
  console.log(
    "| Catalog | Tools | With a method | Declared | With every argument | Bytes of `.d.ts` | The word `unknown` |",
  );
  console.log("| --- | --: | --: | --: | --: | --: | --: |");
  for (const file of files) {
    const name = basename(file, ".json");
    try {
      const { tools } = JSON.parse(await readFile(join(folder, file), "utf8"));
      console.log(`| ${[name, ...(await measure(tools))].join(" | ")} |`);
    } catch (error) {
      console.error(`${name} failed: ${error.message}`);
      process.exitCode = 1;
    }
  }
} finally {
  await rig.stop();
}

async function measure(listed) {
  const tools = listed.filter((tool) => tool._meta?.ui?.visibility?.includes("model") ?? true);
  const methods = methodsOf(tools);
  const types = await check(listed, tools, methods, listed.length);
  await check(listed, tools, methods, 50);
  assert.ok(Buffer.byteLength(types) <= 48 * 1024);
  const declared = tools.filter(({ name }, index) =>
    types.includes(methods[index] ? `\t${methods[index]}(` : `name: "${name}"`),
  );
  const typed = tools.filter((tool) => hasEveryArgument(types, tool));
  const counts = [tools.length, methods.filter(Boolean).length, declared.length, typed.length];
  return [...counts, Buffer.byteLength(types), types.match(/\bunknown\b/g).length].map((count) =>
    count.toLocaleString("en"),
  );
}

/** Whether the file names each of a tool's top-level arguments, in its own interface or in one that it shares. */
function hasEveryArgument(types, { name, inputSchema }) {
  const keys = Object.keys(inputSchema.properties ?? {});
  const hasMember = (key) => ["?: ", ": ", '"?: ', '": '].some((end) => types.includes(key + end));
  return keys.length === 0 || (types.includes(` ${pascalCase(name)}Args`) && keys.every(hasMember));
}

/** Serves `listed` in pages of `pageSize`, tries each of `tools`, and returns the `.d.ts`. */
async function check(listed, tools, methods, pageSize) {
  const server = await startServer({ tools: listed, pageSize });
  try {
    const binding = await rig.bind(await rig.connect(server.url), server.url);
    const sources = { "session.ts": await rig.types(binding) };
    for (const [index, { name, inputSchema }] of tools.entries()) {
      const [best] = await rig.session(binding, "listTools", { search: name });
      assert.equal(best?.name, name, `A search for ${name} finds ${best?.name} first.`);
      const [info] = await rig.session(binding, "listTools", { name });
      sources[`tool-${index}.ts`] = info.declaration;

      const args = exampleOf(inputSchema);
      const call = methods[index]
        ? rig.session(binding, methods[index], args)
        : rig.call(binding, name, args);
      const { actionId } = await call.catch((error) => assert.fail(`${name}: ${error.message}`));
      if (actionId) await rig.approve(binding, actionId);
      const { params } = server.log.at(-1).rpc;
      assert.deepEqual([params.name, params.arguments], [name, args]);
    }
    await typecheck(sources);
    return sources["session.ts"];
  } finally {
    await server.stop();
  }
}

function pascalCase(name) {
  return (name.match(/[A-Za-z0-9]+/g) ?? []).map((word) => word[0].toUpperCase() + word.slice(1)).join("");
}

/** The documented rule, written apart from the Worker's. */
function methodsOf(tools) {
  const names = tools
    .map(({ name }) => pascalCase(name).replace(/^./, (first) => first.toLowerCase()))
    .map((name) => (STUB_METHODS.includes(name) ? `${name}_` : name));
  const isUsable = (name) =>
    /^[a-z]/.test(name) &&
    !RESERVED_METHODS.includes(name) &&
    names.indexOf(name) === names.lastIndexOf(name);
  return names.map((name) => (isUsable(name) ? name : undefined));
}
