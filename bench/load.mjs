// 100 accounts with a binding each, reading and writing at once beside one hostile server.
import { sampleTools, startServer } from "../harness/index.mjs";
import { peakDuring, startProbed } from "../harness/probe.mjs";
import { printTable, quantile } from "./report.mjs";

const [ACCOUNTS, SECONDS, SAMPLE_PAUSE_MS] = [100, 60, 3000];
const HOSTILE_REPLIES = [
  { status: 200, headers: { "content-type": "text/event-stream" }, body: `data: ${"x".repeat(2 << 20)}` },
  { status: 200, headers: { "content-type": "application/json" }, body: "[".repeat(500_000) },
  { status: 307, headers: { location: "/mcp" } },
  { status: 500, body: "x".repeat(500_000) },
];

export async function measureLoad({ subject, peer, scripts }) {
  const rows = [];
  for (const [name, built] of Object.entries({ ours: subject.mcp, ...(peer && { peer: peer.mcp }) })) {
    const honest = await startServer({ tools: sampleTools(20), resultBytes: 1000 });
    const hostile = await startServer();
    const { rig, probe } = await startProbed({ built, scripts });
    try {
      const bindings = [];
      for (const server of [hostile, ...Array(ACCOUNTS).fill(honest)]) {
        bindings.push(await rig.bind(await rig.connect(server.url), server.url));
      }
      let turn = 0;
      hostile.options.override = () => HOSTILE_REPLIES[turn++ % HOSTILE_REPLIES.length];
      const loading = rig.run("mixedLoad", bindings, SECONDS);
      const peak = await peakDuring(loading, probe, { pauseMs: SAMPLE_PAUSE_MS });
      const [ofHostile, ...others] = await loading;
      const [times, errors] = ["times", "errors"].map((key) => others.flatMap((outcome) => outcome[key]));
      const failures = [errors.length, ofHostile.errors.length].map(String);
      rows.push([
        name,
        times.length / SECONDS,
        quantile(times, 0.5),
        quantile(times, 0.99),
        peak.total,
        ...failures,
      ]);
      if (errors.length) console.error(`${name}: ${errors[0]}`);
    } finally {
      await Promise.all([rig.stop(), honest.stop(), hostile.stop()]);
    }
  }
  printTable(
    ["gatekeeper", "operations/s", "median ms", "p99 ms", "peak MiB", "failures", "the hostile server's"],
    rows,
  );
}
