// Loads that keep to every documented limit, and would exhaust or stall an isolate that had no budget.
// Each checks the outcome of its own calls. `scene.size` gives the benchmark's number, and then the tests'.
import assert from "node:assert/strict";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { sampleTools } from "../../harness/index.mjs";
import { answerCalls, EVENTS_TYPE, JSON_TYPE, listResult, on, textResult, toolsOf } from "./replies.mjs";
import { MIB } from "./scene.mjs";

const SLICE_BYTES = 256 * 1024;
const LARGEST_REPLY = 8_000_000;
const LARGEST_ARGUMENT = 4 * MIB - 20;
const MOST_VALUES = 600_000 - 10;
/** Long enough for the gatekeeper to read what the sockets still hold. */
const DRAIN_MS = 300;
/** The gatekeeper paces a flood, so part of a very large one stays in the sockets. */
const LONGEST_FLOOD_MS = 10_000;

/** `count` calls on each of `bindings` get `start` and no more, until the neighbour has been served. */
async function stall(scene, { bindings, count, headers, start }) {
  const payload = Buffer.from(start);
  const streams = [];
  let written = 0;
  const allWritten = Promise.withResolvers();
  const override = on("tools/call", (_, res) => {
    streams.push(res.writeHead(200, headers));
    void writeInSlices(res, payload).then(() => ++written === bindings * count && allWritten.resolve());
  });
  const server = await scene.serve({ override });
  const reading = scene.rig.run("read", await scene.bindings(server, bindings), { count });
  const endedEarly = reading.then((endings) => assert.fail(`No stall: ${JSON.stringify(endings)}`));
  const timeIsUp = sleep(LONGEST_FLOOD_MS, undefined, { ref: false });
  await scene.withNeighbour(Promise.race([allWritten.promise, timeIsUp, endedEarly]));
  assert.equal(streams.length, bindings * count);
  await sleep(DRAIN_MS);
  await scene.withNeighbour();
  for (const stream of streams) stream.socket.resetAndDestroy();
  for (const ending of Object.keys(await reading)) assert.match(ending, /ended before|connection was lost/);
}

/** The neighbour's server shares this thread, and filling every socket's buffer in one go would hold it up. */
async function writeInSlices(res, payload) {
  for (let at = 0; at < payload.length && !res.destroyed; at += SLICE_BYTES) {
    await new Promise((resolve) => res.write(payload.subarray(at, at + SLICE_BYTES), resolve));
    await setImmediate();
  }
}

const twoLines = (bytes) => `data: ${"x".repeat(bytes)}\n`.repeat(2);

async function readAtOnce(scene, { bindings, json, textLength, framing }) {
  const server = await scene.serve({ override: answerCalls(json, framing) });
  const bound = await scene.bindings(server, bindings);
  await scene.withNeighbour(scene.expect("ok", "read", bound, { textLength }));
}

async function leaveIdle(scene, tools, count) {
  const server = await scene.serve({ tools, pageSize: 1000 });
  const account = await scene.rig.connect(server.url);
  for (let made = 0; made < count; made++) {
    const binding = await scene.rig.bind(account, server.url);
    await scene.rig.types(binding);
    await scene.rig.session(binding, "listTools", { name: tools[0].name });
  }
  await scene.withNeighbour();
}

const serveHugeCatalog = (scene) => scene.serve({ tools: toolsOf(14 * MIB), pageSize: 1900 });

export const LOADS = {
  "event-listings": {
    what: "7 accounts in turn bind a 4 MiB listing sent as events",
    async run(scene) {
      const server = await scene.serve({ tools: toolsOf(4 * MIB), pageSize: 5000, framing: "sse" });
      await scene.withNeighbour(scene.bindings(server, scene.size(7, 4)));
    },
  },
  arguments: {
    what: "5 rounds of 2 bindings, each with 8 reads of 4 MiB of arguments",
    async run(scene) {
      const server = await scene.serve({ resultBytes: 100, latencyMs: 200 });
      const bindings = await scene.bindings(server, 2);
      const rounds = async () => {
        for (let round = 0; round < scene.size(5, 2); round++) {
          await scene.expectSome("read", bindings, { count: 8, argumentBytes: LARGEST_ARGUMENT });
          server.log.length = 0;
        }
      };
      await scene.withNeighbour(rounds());
    },
  },
  "stalled-streams": {
    what: "1 binding, 256 streams that send two 130 KB lines and stall",
    run: (scene) => stall(scene, { bindings: 1, count: 256, headers: EVENTS_TYPE, start: twoLines(130_000) }),
  },
  "stalled-long-streams": {
    what: "1 binding, 32 streams that send two 3.9 MB lines and stall",
    run: (scene) =>
      stall(scene, {
        bindings: 1,
        count: scene.size(32, 12),
        headers: EVENTS_TYPE,
        start: twoLines(3_900_000),
      }),
  },
  "stalled-replies": {
    what: "128 bindings, each with one stalled 7.9 MB reply",
    run: (scene) =>
      stall(scene, {
        bindings: scene.size(128, 12),
        count: 1,
        headers: { ...JSON_TYPE, "content-length": LARGEST_REPLY },
        start: " ".repeat(7_900_000),
      }),
  },
  pickers: {
    what: "9 pickers at once on a 14 MiB catalog",
    async run(scene) {
      const accounts = await scene.accounts((await serveHugeCatalog(scene)).url, scene.size(9, 5));
      await scene.withNeighbour(scene.expect("ok", "openPickers", accounts));
    },
  },
  listings: {
    what: "8 accounts at once bind a 14 MiB catalog",
    async run(scene) {
      const { url } = await serveHugeCatalog(scene);
      const accounts = await scene.accounts(url, scene.size(8, 4));
      await scene.withNeighbour(Promise.all(accounts.map((account) => scene.rig.bind(account, url))));
    },
  },
  idle: {
    what: "400 idle bindings on `github.json`, or else on 150 tools",
    run(scene) {
      const tools = scene.catalogs.find(({ name }) => name === "github")?.tools ?? sampleTools(150);
      return leaveIdle(scene, tools, scene.size(400, 20));
    },
  },
  "idle-5000": {
    what: "100 idle bindings on 5,000 tools",
    run: (scene) => leaveIdle(scene, sampleTools(5000), scene.size(100, 5)),
  },
  "slow-pages": {
    what: "2 accounts list 140 KB pages at 1.5 s each",
    async run(scene) {
      const tools = toolsOf(scene.size(4, 2) * 140_000);
      const server = await scene.serve({
        tools,
        pageSize: 35,
        override: on("tools/list", () => sleep(1500)),
      });
      const accounts = await scene.accounts(server.url, 2);
      const binding = Promise.all(accounts.map((account) => scene.rig.bind(account, server.url)));
      await sleep(1600);
      await scene.withNeighbour(binding);
    },
  },
  logs: {
    what: "11 calls that have each streamed 7 MB of logs, and go on",
    run(scene) {
      const log = { jsonrpc: "2.0", method: "notifications/message", params: { data: "x".repeat(900) } };
      const start = `data: ${JSON.stringify(log)}\n\n`.repeat(scene.size(7000, 150));
      return stall(scene, { bindings: 1, count: 11, headers: EVENTS_TYPE, start });
    },
  },
  "broken-events": {
    what: "A listing made of 8 MB of `data:{` events",
    async run(scene) {
      const reply = { status: 200, headers: EVENTS_TYPE, body: "data:{\n\n".repeat(1_000_000) };
      const server = await scene.serve({ override: on("tools/list", () => reply) });
      await scene.withNeighbour(assert.rejects(scene.bindings(server, 1), /more than 20000 messages/));
    },
  },
  "keys-and-listing": {
    what: "700 `key=` values in the URL, and a 16 MB listing",
    async run(scene) {
      const { url } = await scene.serve({ tools: toolsOf(scene.size(16e6, 4e6)), pageSize: 1000 });
      const keys = Array.from({ length: 700 }, (_, index) => `key=${String(index).padStart(16, "secret")}`);
      await scene.withNeighbour(scene.bindings({ url: `${url}?${keys.join("&")}` }, 1));
    },
  },
  "keys-and-failure": {
    what: "2,500 values in the URL, and a failed call",
    async run(scene) {
      const values = Array.from({ length: 2500 }, (_, index) => `=${1000 + index}`).join("&");
      const error = { code: -32603, message: values.repeat(60) };
      const { url } = await scene.serve({ override: on("tools/call", () => ({ error })) });
      const [binding] = await scene.bindings({ url: `${url}?${values}` }, 1);
      await scene.withNeighbour(assert.rejects(scene.rig.call(binding, "get_item"), /redacted/));
    },
  },
  "large-replies": {
    what: "100 bindings each read 8 MB of JSON at once",
    run: (scene) => readAtOnce(scene, { bindings: scene.size(100, 12), ...textResult(LARGEST_REPLY) }),
  },
  "large-events": {
    what: "30 bindings each read 8 MB as an event at once",
    run: (scene) =>
      readAtOnce(scene, { bindings: scene.size(30, 8), framing: "sse", ...textResult(LARGEST_REPLY) }),
  },
  "many-values": {
    what: "12 bindings each read 600,000 empty objects at once",
    run: (scene) => readAtOnce(scene, { bindings: scene.size(12, 4), json: listResult("{}", MOST_VALUES) }),
  },
  "large-integers": {
    what: "4 bindings each read 390,000 integers of 19 digits at once",
    run: (scene) =>
      readAtOnce(scene, { bindings: scene.size(4, 2), json: listResult("9223372036854775807", 390_000) }),
  },
  "large-writes": {
    what: "30 actions with 4 MiB of arguments are approved at once",
    async run(scene) {
      const server = await scene.serve({ resultBytes: 100, latencyMs: 200 });
      const bindings = await scene.bindings(server, scene.size(10, 4));
      await scene.expect("pending", "queue", bindings, { count: 3, argumentBytes: LARGEST_ARGUMENT });
      await scene.withNeighbour(scene.expect("ok", "approve", bindings, { count: 3 }));
    },
  },
  "kept-results": {
    what: "12 actions get 8 MB at once, and then 36 reads of those results",
    async run(scene) {
      const { json, textLength } = textResult(LARGEST_REPLY);
      const server = await scene.serve({ override: answerCalls(json) });
      const bindings = await scene.bindings(server, scene.size(12, 4));
      await scene.expect("pending", "queue", bindings);
      await scene.withNeighbour(scene.expect("ok", "approve", bindings));
      await scene.withNeighbour(scene.expect("ok", "readResult", bindings, { count: 3, textLength }));
    },
  },
  sessions: {
    what: "20,000 sessions, each with one read",
    async run(scene) {
      const server = await scene.serve();
      const bindings = await scene.bindings(server, 1);
      const rounds = async () => {
        for (let made = 0; made < scene.size(20_000, 500); made += 50) {
          await scene.expect("ok", "read", bindings, { count: 50 });
          server.log.length = 0;
        }
      };
      await scene.withNeighbour(rounds());
      await scene.rig.sync();
      assert.equal(scene.rig.queues.disposed, scene.rig.queues.opened, "Every queue stub is disposed.");
    },
  },
};
