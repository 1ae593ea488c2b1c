// Streamable HTTP: what is sent, and what becomes of each kind of reply.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { sampleTools } from "../../harness/index.mjs";
import {
  answer,
  bindServer,
  echoed,
  MIB,
  namesOf,
  readTool,
  rigForFile,
  serve,
  times,
} from "../support/fixtures.mjs";
import { json, redirect, requestsOf, response, SSE_TYPE, stream, textResult } from "../support/wire.mjs";

const rig = await rigForFile();

const message = (id, text) => JSON.stringify(response(id, textResult(text)));

for (const framing of ["json", "sse"]) {
  test(`every page of a listing over ${framing} is read`, async (t) => {
    const tools = sampleTools(7);
    const { binding } = await bindServer(t, rig, { framing, tools, pageSize: 2 });
    assert.deepEqual(namesOf(await rig.session(binding, "listTools")), namesOf(tools));
    assert.equal((await rig.session(binding, "getRecord6", { project: "p" })).status, "ok");
  });

  test(`a result of 900 KB over ${framing} arrives whole, and one past 8 MB is refused`, async (t) => {
    const { server, read } = await bindServer(t, rig, { framing, resultBytes: 900_000 });
    assert.ok((await read()).text === server.resultText);
    server.options.resultBytes = 8 * MIB;
    await assert.rejects(read(), /8 MB/);
  });
}

for (const stateless of [false, true]) {
  test(`a warm read is one request to a server ${stateless ? "without" : "with"} sessions`, async (t) => {
    const { server, read } = await bindServer(t, rig, { stateless });
    await read();
    server.log.length = 0;
    await read();
    assert.deepEqual(
      server.log.map(({ rpc }) => rpc.method),
      ["tools/call"],
    );
    assert.equal(server.log[0].headers["mcp-protocol-version"], "2025-06-18");
    assert.equal(server.sessions.has(server.log[0].headers["mcp-session-id"]), !stateless);
  });
}

test("request ids are not reused by another binding or after a restart", async (t) => {
  const { server, account, read } = await bindServer(t, rig);
  await read();
  await rig.call(await rig.bind(account, server.url), "get_item", { id: "2" });
  await rig.restart();
  await read();
  assert.equal(new Set(requestsOf(server, "tools/call").map(({ rpc }) => rpc.id)).size, 3);
});

test("a read outlives an expired session", async (t) => {
  const { server, read } = await bindServer(t, rig);
  await read();
  server.sessions.clear();
  assert.deepEqual(echoed(await read({ id: "2" })).args, { id: "2" });
});

test("an empty cursor is a cursor", async (t) => {
  const server = await serve(t);
  answer(server, "tools/list", ({ rpc }) => ({
    result:
      rpc.params?.cursor === ""
        ? { tools: [readTool("second")] }
        : { tools: [readTool("first")], nextCursor: "" },
  }));
  const binding = await rig.bind(await rig.connect(server.url), server.url);
  assert.deepEqual(namesOf(await rig.session(binding, "listTools")), ["first", "second"]);
});

test("a listing that never ends stops at 50 pages, and says so", async (t) => {
  const server = await serve(t);
  answer(server, "tools/list", ({ rpc }) => {
    const page = Number(rpc.params?.cursor ?? 0);
    return { result: { tools: [readTool(`tool_${page}`)], nextCursor: String(page + 1) } };
  });
  const binding = await rig.bind(await rig.connect(server.url), server.url);
  assert.equal((await rig.session(binding, "listTools")).length, 50);
  assert.equal(requestsOf(server, "tools/list").length, 50);
  assert.match((await rig.describe(binding)).snippet, /incomplete|cut short|not all|more/i);
});

test("a listing page may pass 1 MiB, and its last tool still has a method", async (t) => {
  const tools = times(500, (n) => ({ ...readTool(`tool_${n}`), description: "Long. ".repeat(600) }));
  const { binding } = await bindServer(t, rig, { tools, pageSize: 500 });
  assert.equal(echoed(await rig.session(binding, "tool499")).tool, "tool_499");
});

test("a malformed tool is skipped, and the rest are kept", async (t) => {
  const tools = [null, 7, "x", [[{ name: "inner" }]], { name: 7 }, { name: "" }, readTool("good")];
  const { binding } = await bindServer(t, rig, { tools });
  assert.deepEqual(namesOf(await rig.session(binding, "listTools")), ["good"]);
});

test("a name with a lone surrogate is skipped, and a replacement character in one is kept", async (t) => {
  const tools = [readTool("half\ud83d"), readTool("good"), readTool("odd\ufffd")];
  const { binding } = await bindServer(t, rig, { tools, pageSize: 2 });
  assert.deepEqual(namesOf(await rig.session(binding, "listTools")), ["good", "odd\ufffd"]);
});

test("a reply is found in a noisy event stream that arrives in pieces and never ends", async (t) => {
  const { server, read } = await bindServer(t, rig);
  answer(server, "tools/call", async ({ rpc }, res) => {
    const progress = JSON.stringify({ jsonrpc: "2.0", method: "notifications/progress", params: {} });
    const reply = message(rpc.id, "café 🍵").replace(",", ",\r\ndata: ");
    const events = [
      ": comment",
      "id: 1\r\ndata:",
      `data: ${progress}`,
      `data: ${message("other", "no")}`,
      `data: ${reply}`,
    ];
    const bytes = Buffer.from(events.map((event) => `${event}\r\n\r\n`).join(""));
    const insideEmoji = bytes.indexOf("🍵") + 2;
    res.writeHead(200, SSE_TYPE);
    for (const [from, to] of [[0, 10], [10, insideEmoji], [insideEmoji, -1], [-1]]) {
      res.write(bytes.subarray(from, to));
      await sleep(10);
    }
  });
  assert.equal((await read()).text, "café 🍵");
});

test("a result's blocks pass through, its text is joined, and a tool's own failure is no error", async (t) => {
  const { server, read } = await bindServer(t, rig);
  const content = [
    { type: "text", text: "a" },
    { type: "image", data: "AA==", mimeType: "image/png" },
    { type: "text", text: "b" },
  ];
  const result = { content, structuredContent: { count: 2 }, isError: true };
  answer(server, "tools/call", { result });
  assert.deepEqual(await read(), { status: "ok", text: "a\nb", ...result });
  answer(server, "tools/call", { result: {} });
  assert.deepEqual(await read(), { status: "ok", text: "", content: [] });
});

for (const [what, reply, cause] of [
  ["broken JSON", json('{"jsonrpc":'), /JSON/],
  ["JSON that is no message", json("42"), /JSON-RPC|reply|response|answer/i],
  ["another request's id", json(message("other", "no")), /request|\bid\b/i],
  [
    "a web page",
    { status: 200, headers: { "content-type": "text/html" }, body: "<p>Log in" },
    /HTML|web page/i,
  ],
  ["a stream with no answer", stream(": bye\n\n"), /stream|ended|closed/i],
  ["a JSON-RPC error", { error: { code: -32603, message: "The disk is full" } }, /disk is full/],
  ["HTTP 500", { status: 500 }, /500/],
  ["a dropped connection", (_, res) => void res.destroy(), /reach|connection|network/i],
]) {
  test(`a read answered with ${what} fails with the cause, and the next one works`, async (t) => {
    const { server, read } = await bindServer(t, rig);
    answer(server, "tools/call", reply);
    await assert.rejects(read(), cause);
    server.options.override = undefined;
    assert.equal((await read()).status, "ok");
  });
}

test("three redirects are followed, and a fourth is not", async (t) => {
  const { server, read } = await bindServer(t, rig);
  const redirectTimes = (count) =>
    answer(server, "tools/call", ({ query }) => {
      const hop = Number(query.hop ?? 0);
      return hop < count ? redirect(307, `/mcp?hop=${hop + 1}`) : undefined;
    });
  redirectTimes(3);
  assert.deepEqual(echoed(await read({ id: "far" })).args, { id: "far" });
  redirectTimes(4);
  await assert.rejects(read(), /redirect/i);
  assert.ok(!server.log.some(({ query }) => query.hop === "4"));
});

test("a redirect carries neither a call nor the session id to another origin", async (t) => {
  const { server, read } = await bindServer(t, rig);
  const elsewhere = await serve(t);
  const followedBare = `The server redirected the request to ${elsewhere.url}, which answered HTTP 405. If the server has moved there, connect to that address.`;
  const notFollowed = `The server's redirect to ${elsewhere.url} was not followed. It is on another origin. If you trust it, connect to that address instead.`;
  for (const status of [301, 302, 303, 307, 308]) {
    answer(server, "tools/call", redirect(status, elsewhere.url));
    await assert.rejects(read(), { message: status < 307 ? followedBare : notFollowed });
  }
  assert.deepEqual(
    elsewhere.log.filter(({ body, headers }) => body || headers["mcp-session-id"]),
    [],
  );
});
