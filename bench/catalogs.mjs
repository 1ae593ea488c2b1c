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

const folder = process.argv[2];
if (!folder) {
  console.error("Usage: node bench/catalogs.mjs FOLDER");
  process.exit(2);
}
const files = (await readdir(folder)).filter((file) => file.endsWith(".json"));
assert.ok(files.length > 0, `There is no .json file in ${folder}.`);

const rig = await start();
try {
  console.log("| Catalog | Tools | With a method | Declared | Bytes of `.d.ts` | The word `unknown` |");
  console.log("| --- | --: | --: | --: | --: | --: |");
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

async function measure(tools) {
  const methods = methodsOf(tools);
  const types = await check(tools, methods, tools.length);
  await check(tools, methods, 50);
  const declared = types.match(/^\t\/\*\* (Read-only|Needs approval)\..*\n\t.*Promise</gm);
  const counts = [tools.length, methods.filter(Boolean).length, declared?.length ?? 0];
  return [...counts, Buffer.byteLength(types), types.match(/\bunknown\b/g).length].map((count) =>
    count.toLocaleString("en"),
  );
}

/** Serves `tools` in pages of `pageSize`, tries each, and returns the `.d.ts`. */
async function check(tools, methods, pageSize) {
  const server = await startServer({ tools, pageSize });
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

/** The documented rule, written apart from the Worker's. */
function methodsOf(tools) {
  const capitalized = (word) => word[0].toUpperCase() + word.slice(1);
  const pascal = ({ name }) => (name.match(/[A-Za-z0-9]+/g) ?? []).map(capitalized).join("");
  const names = tools.map((tool) => pascal(tool).replace(/^./, (first) => first.toLowerCase()));
  const isUsable = (name) =>
    /^[a-z]/.test(name) &&
    !RESERVED_METHODS.includes(name) &&
    names.indexOf(name) === names.lastIndexOf(name);
  return names.map((name) => (isUsable(name) ? name : undefined));
}
