// What is timed. `prepare(rig, server)` sets one gatekeeper up and gives a function that takes one sample:
// it hands the number of operations, and the work, to the `measure` that it is given.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { sampleText, sampleTools } from "../harness/index.mjs";

const SAMPLE_MS = 60;
const WARM_UP_SAMPLES = 6;
const MOST_OPERATIONS = 2000;
/** With its envelope, a result of this size is just under the limit of a reply. */
const LARGEST_RESULT = 7_990_000;

export function workloads(catalogs) {
  const read = (options) => warm("read", options);
  const session = (options) => warm("sessionAndRead", options);
  const types = warm("describe", { records: 0 });
  const [big, huge, slow] = [
    { tools: sampleTools(150) },
    { tools: sampleTools(5000), pageSize: 200 },
    { latencyMs: 20 },
  ];
  const rows = sampleText(100_000)
    .split("\n")
    .map((row) => JSON.parse(row));
  const image = { type: "image", mimeType: "image/png", data: "QUJD".repeat(125_000) };
  const lastOfHuge = { tool: "get_record_4998", args: { project: "p" } };
  const cyrillic = "Этот заказ нужно проверить ещё раз. ".repeat(1550);
  const longText = "Needs a second look. ".repeat(3100);

  const withFloor = [
    row("read", read()),
    row("read-x32", read({ lanes: 32 })),
    row("session", session()),
    row("session-150", session(), big),
    row("json-100k", read(), { resultBytes: 100_000 }),
    row("sse-100k", read(), { resultBytes: 100_000, framing: "sse" }),
    row("json-900k", read(), { resultBytes: 900_000 }),
    row("sse-900k", read(), { resultBytes: 900_000, framing: "sse" }),
    row("json-8m", read(), { resultBytes: LARGEST_RESULT }),
    row("sse-8m", read(), { resultBytes: LARGEST_RESULT, framing: "sse" }),
    row("write", warm("write", { records: 2 })),
    row("write-64k", warm("write", { records: 2, args: { title: longText } })),
    row("write-result-50k", warm("write", { records: 2 }), { resultBytes: 50_000 }),
    row("read-64k", read({ args: { id: longText } })),
    row("structured-100k", read({ textLength: 0 }), answering({ content: [], structuredContent: { rows } })),
    row("image-500k", read({ textLength: 0 }), answering({ content: [image] })),
    row("sse-cyrillic-100k", read({ textLength: cyrillic.length }), {
      ...answering({ content: [{ type: "text", text: cyrillic }] }),
      framing: "sse",
    }),
    row("bind-20", fresh("bindAndDescribe")),
    row("bind-150", fresh("bindAndDescribe"), big),
    row("types-20", types),
    row("types-150", types, big),
    row("slow-read", read(), slow),
    row("slow-stateless", read(), { ...slow, stateless: true }),
    row("slow-first", fresh("bindAndRead"), slow),
  ];
  const withoutFloor = [
    row("typed-method", session({ method: "getItem" })),
    row("signed-in", session(), { oauth: {} }),
    row("limited", session({ fragment: "#arg.id=1&access=read" })),
    row("modern", session(), { override: modernOnly, stateless: true }),
    {
      ...row("portal", portal, { portal: { shop: sampleTools(20), wiki: sampleTools(20) } }),
      worker: "portal",
    },
    row("search-150", warm("search", { query: "record 149", expectedTool: "update_record_149" }), big),
    row(
      "search-5000",
      warm("search", { query: "update record 4997", expectedTool: "update_record_4997" }),
      huge,
    ),
    row("writes-80", eightyWrites),
    row("picker-150", picker, big),
    row("connect", connecting),
    row("connect-oauth", connecting, { oauth: {} }),
    row("session-5000", session(), huge),
    { ...row("bind-5000", fresh("bindAndDescribe", { expectedTool: "getItem" }), huge), maxRounds: 5 },
    { ...row("last-of-5000", fresh("bindAndRead", lastOfHuge), huge), maxRounds: 5 },
    ...catalogs.map(({ name, tools }) => ({
      ...row(`bind-${name}`, fresh("bindAndDescribe", { expectedTool: methodOf(tools[0].name) }), { tools }),
      maxRounds: 7,
    })),
    { ...row("idle-10s", idle(11_000)), maxRounds: 3, isOptional: true },
    { ...row("idle-5m", idle(301_000)), maxRounds: 1, isOptional: true },
  ];
  // Restarts come last, because they discard what the JIT has learnt.
  const restarts = [row("restart", restarted(false)), row("boot", restarted(true))];
  return [
    ...withFloor.map((workload) => ({ ...workload, hasFloor: true })),
    ...withoutFloor,
    ...restarts.map((workload) => ({ ...workload, hasFloor: true, maxRounds: 9 })),
  ];
}

function row(id, prepare, server) {
  return { id, prepare, server: { tools: sampleTools(20), resultBytes: 1000, ...server } };
}

/** The types of a large catalog have each tool's method, and no wire names. */
function methodOf(tool) {
  return tool
    .replace(/[-_](\w)/g, (_, letter) => letter.toUpperCase())
    .replace(/^./, (first) => first.toLowerCase());
}

const expected = (server) => ({
  textLength: server.resultText.length,
  expectedTool: server.options.tools.at(-1).name,
});

async function bound(rig, server, fragment = "") {
  return {
    binding: await rig.bind(await rig.connect(server.url), server.url + fragment),
    ...expected(server),
  };
}

/** A loop on one binding, with as many operations as fill a sample. */
function warm(loop, { fragment, records = 1, ...given } = {}) {
  return async (rig, server) => {
    const options = { ...(await bound(rig, server, fragment)), ...given };
    const run = async (count) => {
      const seen = await rig.run(loop, { ...options, count });
      if (seen !== count * records) throw new Error(`The queue saw ${seen} records in ${count} operations.`);
    };
    // Sized from the best time seen, so that one stall cannot leave a gatekeeper with tiny samples.
    let count = 2 * (given.lanes ?? 1);
    for (let sample = 0; sample <= WARM_UP_SAMPLES; sample++) {
      const began = performance.now();
      await run(count);
      const fitting = Math.round((SAMPLE_MS * count) / (performance.now() - began));
      count = Math.min(MOST_OPERATIONS, Math.max(count, fitting));
    }
    return (measure) => {
      server.log.length = 0;
      return measure(count, () => run(count));
    };
  };
}

/** One operation on an account that was connected just before it, so that nothing can have been cached. */
function fresh(loop, given) {
  return warmedUp(async (rig, server, measure) => {
    const options = {
      account: await rig.connect(server.url),
      url: server.url,
      binding: randomUUID(),
      ...expected(server),
      ...given,
    };
    const sample = await measure(1, () => rig.run(loop, options));
    await rig.unbind(options.binding);
    return sample;
  });
}

async function eightyWrites(rig, server) {
  const hasBatches = (await rig.types((await bound(rig, server)).binding)).includes("$batch");
  return warm("eightyWrites", { records: 0, hasBatches })(rig, server);
}

/** The picker's page is private to each gatekeeper, so the method that lists tools has two names. */
function picker(rig, server) {
  const calling = (method) => fresh("openPicker", { method })(rig, server);
  return calling("listTools").catch(() => calling("listToolOptions"));
}

const connecting = warmedUp((rig, server, measure) => measure(1, () => rig.connect(server.url)));

function warmedUp(sample) {
  return async (rig, server) => {
    await sample(rig, server, (_, work) => work());
    return (measure) => sample(rig, server, measure);
  };
}

async function portal(rig, server) {
  await rig.restart({ vars: { MCP_PORTAL_URL: server.url } });
  return warm("sessionAndRead", { fragment: "#server=shop", tool: "shop_get_item" })(rig, server);
}

/** A read after a pause, which `rest` makes. */
function afterRest(rest) {
  return async (rig, server) => {
    const options = await bound(rig, server);
    const read = () => rig.run("sessionAndRead", options);
    await read();
    return (measure) => rest(rig, read, measure);
  };
}

function idle(ms) {
  return afterRest(async (_, read, measure) => {
    await sleep(ms);
    return measure(1, read);
  });
}

/** The first read of a new process. workerd loads scripts as it starts, so `withBoot` times that too. */
function restarted(withBoot) {
  return afterRest(async (rig, read, measure) => {
    const boot = () => rig.restart().then(() => rig.sync());
    await rig.halt();
    if (!withBoot) await boot();
    return measure(1, withBoot ? () => boot().then(read) : read);
  });
}

function answering(result) {
  const encodedResult = Buffer.from(JSON.stringify(result));
  return { override: ({ rpc }) => (rpc?.method === "tools/call" ? { encodedResult } : undefined) };
}

/** Makes the test server speak 2026-07-28 alone. */
function modernOnly(request) {
  if (request.rpc?.method === "initialize") return { status: 400 };
  if (request.rpc?.method === "server/discover") return { result: { supportedVersions: ["2026-07-28"] } };
  delete request.headers["mcp-protocol-version"];
  return undefined;
}
