// Measures how often `listTools({ search })` has a right tool in its top five, and what a warm search costs.
//
//   node bench/search.mjs FOLDER QUERIES
//
// FOLDER holds one `tools/list` result in each .json file. QUERIES is a JSON list of `{ catalog, query, right }`,
// where `catalog` is a file's name without `.json` and `right` lists tool names. Needs `cargo xtask build mcp`.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { sampleTools, start, startServer } from "../harness/index.mjs";

const [TOP, ROUNDS, CALLS] = [5, 7, 100];

const [folder, queriesFile] = process.argv.slice(2);
if (!queriesFile) {
  console.error("Usage: node bench/search.mjs FOLDER QUERIES");
  process.exit(2);
}
const readJson = async (path) => JSON.parse(await readFile(path, "utf8"));

const rig = await start({ scripts: join(import.meta.dirname, "search-loop.mjs") });
try {
  await measureQuality(await readJson(queriesFile));
  await withBinding(sampleTools(5000), measureSpeed);
} finally {
  await rig.stop();
}

async function withBinding(tools, work) {
  const server = await startServer({ tools, pageSize: tools.length });
  try {
    await work(await rig.bind(await rig.connect(server.url), server.url));
  } finally {
    await server.stop();
  }
}

async function measureQuality(queries) {
  const places = [];
  for (const [catalog, own] of Map.groupBy(queries, (entry) => entry.catalog)) {
    const { tools } = await readJson(join(folder, `${catalog}.json`));
    await withBinding(tools, async (binding) => {
      for (const { query, right } of own) {
        const names = (await rig.session(binding, "listTools", { search: query })).map(({ name }) => name);
        const place = names.findIndex((name) => right.includes(name)) + 1 || Infinity;
        if (place > TOP) console.log(`${catalog}: "${query}" is at ${place}, behind ${names.slice(0, TOP)}`);
        places.push(place);
      }
    });
  }
  const within = (top) => places.filter((place) => place <= top).length;
  console.log(
    `Of ${places.length} queries, ${within(1)} have a right tool first, and ${within(TOP)} in the top five.`,
  );
}

async function measureSpeed(binding) {
  const search = ["listTools", { search: "update the open records of project kind 4001" }];
  const time = async (count, call) => {
    const began = performance.now();
    await rig.run("repeat", binding, count, ...call);
    return (performance.now() - began) / count;
  };
  console.log(`The first search of 5,000 tools: ${(await time(1, search)).toFixed(0)} ms`);
  for (const [label, call] of [
    ["A warm search", search],
    ["A small read", ["getItem", { id: "1" }]],
  ]) {
    const times = [];
    while (times.length < ROUNDS) times.push(await time(CALLS, call));
    console.log(`${label}: ${times.sort((one, other) => one - other)[ROUNDS >> 1].toFixed(2)} ms`);
  }
}
