// The benchmark's command line. docs/performance.md explains the method.
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { parseArgs } from "node:util";
import { bundle, loadBuild } from "../harness/index.mjs";
import { measureLoad } from "./load.mjs";
import { measureMemory } from "./memory/index.mjs";
import { measureSpeed } from "./speed.mjs";

const USAGE = `Usage: cargo xtask bench [speed|memory|load] [OPTIONS]

  --peer FILE         The wrangler config of a gatekeeper to compare with
  --peer-portal FILE  The same for its portal gatekeeper
  --catalogs FOLDER   Files NAME.json, each the result of a tools/list
  --only ID,ID        Only these workloads of "speed", or loads of "memory"
  --rounds N          Samples of each workload (default 21)`;
const MEASURES = { speed: measureSpeed, memory: measureMemory, load: measureLoad };

const text = { type: "string" };
const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    peer: text,
    "peer-portal": text,
    catalogs: text,
    only: text,
    rounds: text,
    help: { type: "boolean" },
  },
});
const measure = MEASURES[positionals[0] ?? "speed"];
const rounds = Number(flags.rounds ?? 21);
if (flags.help || !measure || !(rounds >= 1)) {
  console.error(USAGE);
  process.exit(flags.help ? 0 : 2);
}

const bundled = (config) => config && bundle({ config });
await measure({
  subject: { mcp: loadBuild("mcp"), portal: loadBuild("portal") },
  peer: flags.peer && { mcp: await bundled(flags.peer), portal: await bundled(flags["peer-portal"]) },
  catalogs: flags.catalogs ? readCatalogs(flags.catalogs) : [],
  scripts: join(import.meta.dirname, "loops.mjs"),
  only: flags.only?.split(","),
  rounds,
});

function readCatalogs(folder) {
  const files = readdirSync(folder).filter((file) => file.endsWith(".json"));
  return files.map((file) => {
    const json = readFileSync(join(folder, file), "utf8");
    return { name: basename(file, ".json"), bytes: json.length, tools: JSON.parse(json).tools };
  });
}
