// Times our Workers, a peer and the floor in one run. They take turns, so a ratio survives a noisy machine.
import { readFileSync } from "node:fs";
import { start, startServer } from "../harness/index.mjs";
import { startProbed } from "../harness/probe.mjs";
import { printRow, printTable, quantile } from "./report.mjs";
import { workloads } from "./workloads.mjs";

const WARM_UP_ROUNDS = 15;

const FLOOR = {
  workerOptions: {
    compatibilityDate: "2026-02-02",
    compatibilityFlags: ["allow_irrevocable_stub_storage"],
    additionalUnboundDurableObjects: ["Connecting", "Binding"].map((className) => ({
      className,
      useSQLite: true,
    })),
  },
  modules: [
    {
      type: "ESModule",
      path: "floor.js",
      contents: readFileSync(new URL("floor.mjs", import.meta.url), "utf8"),
    },
  ],
};

export async function measureSpeed({ subject, peer, catalogs, scripts, only, rounds }) {
  const all = workloads(catalogs);
  const unknown = only?.find((id) => !all.some((workload) => workload.id === id));
  if (unknown)
    throw new Error(`There is no workload ${unknown}. Choose from ${all.map(({ id }) => id).join(" ")}.`);

  const gatekeepers = { ours: subject, peer, floor: { mcp: FLOOR } };
  const running = new Map();
  /** One process for each gatekeeper lasts the run, so that its code stays warm. */
  const rigOf = async (name, worker, probed) => {
    const [key, built] = [`${name} ${worker} ${probed}`, gatekeepers[name]?.[worker]];
    if (built && !running.has(key)) {
      running.set(
        key,
        probed
          ? await startProbed({ built, worker, scripts })
          : { rig: await start({ built, worker, scripts }) },
      );
    }
    return running.get(key);
  };
  try {
    await measure(all[0], rigOf, WARM_UP_ROUNDS);
    printTable([
      "workload",
      "ours ms",
      "peer ms",
      "floor ms",
      "ours ÷ floor",
      "peer ÷ ours",
      "ours: requests, hops, commits",
      "peer: the same",
    ]);
    for (const workload of all.filter(({ id, isOptional }) => only?.includes(id) ?? !isOptional)) {
      const { times, costs } = await measure(workload, rigOf, rounds);
      const median = (name) => (times[name] ? quantile(times[name], 0.5) : "–");
      const ratio = (one, other) =>
        times[one] && times[other]
          ? quantile(
              times[one].map((ms, round) => ms / times[other][round]),
              0.5,
            )
          : "–";
      const ratios = [ratio("ours", "floor"), ratio("peer", "ours")];
      printRow([workload.id, ...["ours", "peer", "floor"].map(median), ...ratios, costs.ours, costs.peer]);
    }
  } finally {
    await Promise.all([...running.values()].map(({ rig }) => rig.stop()));
  }
}

/** Samples each gatekeeper once a round, rotating who goes first. A peer that cannot run it is left out. */
async function measure(workload, rigOf, rounds) {
  const { worker = "mcp", prepare, hasFloor, maxRounds = rounds } = workload;
  const server = await startServer(workload.server);
  const [samplers, times, costs] = [{}, {}, {}];
  try {
    for (const name of ["ours", "peer", ...(hasFloor ? ["floor"] : [])]) {
      const { rig } = (await rigOf(name, worker, false)) ?? {};
      try {
        if (rig) [samplers[name], times[name]] = [await prepare(rig, server), []];
      } catch (error) {
        if (name !== "peer") throw error;
        costs.peer = "cannot run it";
      }
    }
    const names = Object.keys(samplers);
    for (let round = 0; round < Math.min(rounds, maxRounds); round++) {
      for (const name of names.map((_, turn) => names[(round + turn) % names.length])) {
        times[name].push(await samplers[name](timed));
      }
    }
    for (const name of names.filter((name) => name !== "floor" && !workload.isOptional)) {
      const { rig, probe } = await rigOf(name, worker, true);
      const sample = await prepare(rig, server);
      costs[name] = await sample((operations, body) => counted(operations, body, server, probe));
    }
    return { times, costs };
  } finally {
    await server.stop();
  }
}

async function timed(operations, body) {
  const began = performance.now();
  await body();
  return (performance.now() - began) / operations;
}

/** On Cloudflare each of these crosses a network. */
async function counted(operations, body, server, probe) {
  const counts = async () => {
    const { hops, commits } = await probe.counts().catch(() => ({ hops: 0, commits: 0 }));
    return [server.log.length, hops, commits];
  };
  const before = await counts();
  await body();
  return (await counts())
    .map((count, index) => Number(((count - before[index]) / operations).toFixed(1)))
    .join(", ");
}
