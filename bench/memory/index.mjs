// One isolate's memory under each load, and what a neighbour in it has to wait. docs/performance.md has the method.
import assert from "node:assert/strict";
import { peakDuring } from "../../harness/probe.mjs";
import { printRow, printTable, quantile } from "../report.mjs";
import { LOADS } from "./loads.mjs";
import { answerCalls, textResult } from "./replies.mjs";
import { LIVE_BOUND_MIB, runLoad, timed } from "./scene.mjs";

const SLOWEST_READ_MS = 1000;
const slowestListingMs = (aloneMs) => 3 * aloneMs + 2000;
const REPLY_SIZES = [80_000, 800_000, 8_000_000, 80_000_000];
const LARGEST_REPLY = 8_000_000;

export async function measureMemory({ subject, catalogs, only }) {
  const ids = [...Object.keys(LOADS), "garbage", "scaling"];
  const unknown = only?.find((id) => !ids.includes(id));
  if (unknown !== undefined) throw new Error(`There is no load "${unknown}". There are: ${ids.join(", ")}.`);
  const isWanted = (id) => !only || only.includes(id);
  const options = { built: subject.mcp, catalogs };

  const loads = Object.entries(LOADS).filter(([id]) => isWanted(id));
  if (loads.length > 0) await measureLoads(loads, options);
  if (isWanted("garbage")) {
    const { what, run } = LOADS["large-replies"];
    const { peak } = await runLoad(run, { ...options, collect: false });
    console.log(`\n${what}: the peak with garbage is ${peak.toFixed(0)} MiB.`);
  }
  if (isWanted("scaling")) await measureScaling(options);
}

async function measureLoads(loads, options) {
  const alone = await runLoad((scene) => scene.withNeighbour(), options);
  printTable(["Load", "", "Peak live MiB", "Afterwards", "Read, ms", "Listing, ms", "Seconds", "Notes"]);
  printRow(["", "The neighbour alone", alone.peak, alone.after, alone.readMs, alone.listingMs, "", ""]);
  for (const [id, { what, run }] of loads) {
    const began = performance.now();
    const { peak, after, readMs, listingMs, refused, error } = await runLoad(run, options).catch((error) => ({
      error,
    }));
    const misses = [
      error && `**failed:** ${error.message.replaceAll(/\s+/g, " ")}`,
      peak >= LIVE_BOUND_MIB && "**too much memory**",
      readMs >= SLOWEST_READ_MS && "**slow read**",
      listingMs >= slowestListingMs(alone.listingMs) && "**slow listing**",
    ].filter(Boolean);
    if (misses.length > 0) process.exitCode = 1;
    const notes = [...misses, ...(refused ? [`${refused} of its own calls refused`] : [])].join(", ");
    printRow([`\`${id}\``, what, peak, after, readMs, listingMs, (performance.now() - began) / 1000, notes]);
  }
}

/** One read at a time. Its memory is the most that it adds, garbage included, since little of it is live for long. */
async function measureScaling(options) {
  console.log();
  printTable(["Reply", "Sent as", "Median ms", "MiB added, with garbage", "Outcome"]);
  const results = REPLY_SIZES.map((bytes) => ({ bytes, ...textResult(bytes) }));
  const load = async (scene) => {
    const server = await scene.serve();
    const bindings = await scene.bindings(server, 1);
    for (const framing of ["json", "sse"]) {
      for (const { bytes, json, textLength } of results) {
        server.options.override = answerCalls(json, framing);
        const isRefused = bytes > LARGEST_REPLY;
        const read = async () => {
          const [ending] = Object.keys(await scene.rig.run("read", bindings, { textLength }));
          assert.match(ending, isRefused ? /too large/ : /^ok$/);
        };
        const times = [];
        while (times.length < 7) times.push(await timed(read));
        const before = await scene.probe.memory({ collect: true });
        const during = await peakDuring(read(), scene.probe, { collect: false, pauseMs: 0 });
        const added = Math.max(during.total, (await scene.probe.memory()).total) - before.total;
        const size = bytes < 1e6 ? `${bytes / 1e3} KB` : `${bytes / 1e6} MB`;
        const sentAs = framing === "json" ? "JSON" : "An event";
        printRow([size, sentAs, quantile(times, 0.5), added, isRefused ? "refused" : "whole"]);
      }
    }
  };
  await runLoad(load, { ...options, collect: false });
}
