// One isolate's memory with 100 accounts and 100 bindings, 20 of which list a large catalog at once.
import { setTimeout as sleep } from "node:timers/promises";
import { sampleTools, startServer } from "../harness/index.mjs";
import { printTable } from "./report.mjs";
import { startProbed } from "../harness/probe.mjs";

const [SMALL, LARGE, CALLS] = [80, 20, 100_000];

export async function measureMemory({ subject, catalogs, scripts }) {
  const largest = catalogs.toSorted((one, other) => other.bytes - one.bytes)[0]?.tools ?? sampleTools(3500);
  const rows = [];
  for (const framing of ["json", "sse"]) {
    const small = await startServer({ tools: sampleTools(20), framing });
    const large = await startServer({ tools: largest, pageSize: largest.length, framing });
    const { rig, probe } = await startProbed({ built: subject.mcp, scripts });
    const note = async (when, memory) => {
      const { js, wasm, total } = memory ?? (await probe.memory({ collect: true }));
      rows.push([framing, when, js, wasm, total, String((await probe.counts()).instances)]);
    };
    const use = async (account, server) => {
      const binding = await rig.bind(account, server.url);
      await rig.types(binding);
      await rig.session(binding, "listTools", { search: "list" });
      return binding;
    };
    try {
      let binding;
      for (let count = 0; count < SMALL; count++) binding = await use(await rig.connect(small.url), small);
      await rig.approve(binding, (await rig.call(binding, "create_item", { title: "Milk" })).actionId);
      await note(`${SMALL} small bindings`);

      const accounts = [];
      while (accounts.length < LARGE) accounts.push(await rig.connect(large.url));
      const listing = Promise.all(accounts.map((account) => use(account, large)));
      await note(`peak while ${LARGE} large ones list`, await peakDuring(listing, probe));
      await note("afterwards");

      for (const part of framing === "json" ? [0.1, 0.9] : []) {
        for (let made = 0; made < CALLS * part; made += 5000) {
          await rig.run("sessionAndRead", { binding, count: 5000, lanes: 8 });
          small.log.length = 0;
        }
        await note(`after ${CALLS * part} more sessions and calls`);
      }
      await rig.sync();
      if (rig.queues.opened !== rig.queues.disposed) throw new Error("A queue stub was not disposed.");
    } finally {
      await Promise.all([rig.stop(), small.stop(), large.stop()]);
    }
  }
  printTable(["replies", "when", "JavaScript MiB", "wasm MiB", "total MiB", "instances made"], rows);
}

/** The most live memory seen until `work` ends. */
export async function peakDuring(work, probe, pauseMs = 10) {
  let peak = { total: 0 };
  for (const ended = work.then(() => true); !(await Promise.race([ended, sleep(pauseMs)]));) {
    const memory = await probe.memory({ collect: true });
    if (memory.total > peak.total) peak = memory;
  }
  return peak;
}
