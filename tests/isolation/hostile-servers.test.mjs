// Whatever a server sends, the call ends with a clear error and the binding goes on working.
import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { pageText } from "../../harness/index.mjs";
import { answer, bindServer, KIB, MIB, rigForFile, serve, times, until } from "../support/fixtures.mjs";
import { JSON_TYPE, SSE_TYPE } from "../support/wire.mjs";

const rig = await rigForFile();

const reply = (id, result) => `{"jsonrpc":"2.0","id":${id},"result":${result}}`;
const rawTextResult = (quoted) => `{"content":[{"type":"text","text":${quoted}}]}`;
const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);

/** Writes `piece` for as long as the client listens. Resolves to the bytes that it took. */
async function pour(res, piece) {
  let poured = 0;
  const closed = once(res, "close");
  while (!res.destroyed) {
    poured += piece.length;
    if (!res.write(piece)) await Promise.race([once(res, "drain"), closed]);
  }
  return poured;
}

async function assertRecovers({ server, read }) {
  server.options.override = undefined;
  assert.equal((await read()).status, "ok");
}

const ENDLESS = {
  "JSON body": [JSON_TYPE, "1".repeat(64 * KIB)],
  "event with no line end": [SSE_TYPE, "data: ".repeat(10 * KIB)],
  "event of many lines": [SSE_TYPE, "data: x\n".repeat(8 * KIB)],
  "stream of comments": [SSE_TYPE, ": still here\n\n".repeat(4 * KIB)],
  "stream of notifications": [
    SSE_TYPE,
    'data: {"method":"notifications/progress"}\n\n'.repeat(KIB),
    /more than 20000 messages/,
  ],
};

for (const [what, [headers, piece, limit = /too large.*8 MB/]] of Object.entries(ENDLESS)) {
  test(`an endless ${what} is cut off at the limit, and its connection closed`, async (t) => {
    const bound = await bindServer(t, rig);
    let pouring;
    answer(bound.server, "tools/call", (_, res) => void (pouring = pour(res.writeHead(200, headers), piece)));
    await assert.rejects(bound.read(), limit);
    assert.ok((await pouring) < 64 * MIB);
    await assertRecovers(bound);
  });
}

test("an endless error body still ends in the status", async (t) => {
  const bound = await bindServer(t, rig);
  answer(bound.server, "tools/call", (_, res) => void pour(res.writeHead(500), "x".repeat(64 * KIB)));
  await assert.rejects(bound.read(), /HTTP 500/);
  await assertRecovers(bound);
});

for (const [framing, type] of Object.entries({ json: JSON_TYPE, sse: SSE_TYPE })) {
  test(`a compression bomb over ${framing} is measured once unpacked`, async (t) => {
    const bound = await bindServer(t, rig);
    const body = Buffer.concat(times(4, () => gzipSync(Buffer.alloc(16 * MIB, " "))));
    const headers = { ...type, "content-encoding": "gzip", "content-length": body.length };
    answer(bound.server, "tools/call", { status: 200, headers, body });
    await assert.rejects(bound.read(), /too large.*8 MB/);
    await assertRecovers(bound);
  });
}

test("a compressed reply within the limit is read", async (t) => {
  const { server, read } = await bindServer(t, rig);
  answer(server, "tools/call", ({ rpc }) => ({
    status: 200,
    headers: { ...JSON_TYPE, "content-encoding": "gzip" },
    body: gzipSync(reply(rpc.id, rawTextResult('"packed"'))),
  }));
  assert.equal((await read()).text, "packed");
});

test("a small Content-Length does not let a chunked body past the limit", async (t) => {
  const bound = await bindServer(t, rig);
  answer(bound.server, "tools/call", ({ rpc }, res) => {
    const body = reply(rpc.id, rawTextResult(JSON.stringify("x".repeat(8 * MIB))));
    const head =
      "HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: 9\r\ntransfer-encoding: chunked";
    res.socket.end(`${head}\r\n\r\n${body.length.toString(16)}\r\n${body}\r\n0\r\n\r\n`);
    return once(res, "close").then(() => undefined);
  });
  await assert.rejects(bound.read(), /too large|connection|not valid/i);
  await assertRecovers(bound);
});

test("a server that trickles holds up no other call, and its reply is read when it ends", async (t) => {
  const { server, read } = await bindServer(t, rig);
  const neighbour = await bindServer(t, rig);
  let finish;
  answer(server, "tools/call", ({ rpc }, res) => {
    const bytes = Buffer.from(`data: ${reply(rpc.id, rawTextResult('"café"'))}\r\n\r\n`);
    res.writeHead(200, SSE_TYPE).write(bytes.subarray(0, 1));
    finish = async () => {
      for (const byte of bytes.subarray(1))
        await new Promise((sent) => res.write(Buffer.of(byte), () => setTimeout(sent, 1)));
    };
  });
  const slow = read();
  await until(() => finish, "the call arrives");
  assert.equal((await neighbour.read()).status, "ok");
  await finish();
  assert.equal((await slow).text, "café");
});

test("a result nested 100,000 deep is refused on a read, and does not lose a write's outcome", async (t) => {
  const bound = await bindServer(t, rig);
  answer(bound.server, "tools/call", ({ rpc }) => ({
    status: 200,
    headers: JSON_TYPE,
    body: reply(rpc.id, `{"content":[{"type":"text","text":"done"}],"structuredContent":${nested(100_000)}}`),
  }));
  await assert.rejects(bound.read(), /nest|deep|stack/i);
  const id = await bound.queue();
  await rig.approve(bound.binding, id);
  const { status, text, truncated } = await rig.result(bound.binding, id);
  assert.deepEqual([status, text, truncated.keptBytes], ["ok", "done", 4]);
  await assertRecovers(bound);
});

test("a write's result that nests 990 deep is kept whole", async (t) => {
  const { server, binding, queue } = await bindServer(t, rig);
  answer(server, "tools/call", { encodedResult: Buffer.from(`{"structuredContent":${nested(990)}}`) });
  const id = await queue();
  await rig.approve(binding, id);
  assert.equal(JSON.stringify((await rig.result(binding, id)).structuredContent), nested(990));
});

test("a tool nested 100,000 deep costs only itself", async (t) => {
  const server = await serve(t);
  const tools = `[{"name":"deep","inputSchema":${nested(100_000)}},{"name":"flat"}]`;
  answer(server, "tools/list", ({ rpc }) => ({
    status: 200,
    headers: JSON_TYPE,
    body: reply(rpc.id, `{"tools":${tools}}`),
  }));
  const binding = await rig.bind(await rig.connect(server.url), server.url);
  assert.match(await rig.types(binding), /flat\(/);
});

for (const [framing, headers, frame] of [
  ["json", JSON_TYPE, ["", ""]],
  ["sse", SSE_TYPE, ["data: ", "\n\n"]],
]) {
  test(`invalid UTF-8 and lone surrogates over ${framing} spoil only their own characters`, async (t) => {
    const { server, binding, read, queue } = await bindServer(t, rig);
    const padding = "é😀".repeat(10 * KIB);
    answer(server, "tools/call", ({ rpc }) => {
      const [start, end] = reply(rpc.id, rawTextResult(`"${padding}a|b\\ud800c"`)).split("|");
      const body = Buffer.concat([
        Buffer.from(frame[0] + start),
        Buffer.of(0xff),
        Buffer.from(end + frame[1]),
      ]);
      return { status: 200, headers, body };
    });
    const id = await queue();
    await rig.approve(binding, id);
    for (const result of [await read(), await rig.result(binding, id)]) {
      assert.equal(result.text, `${padding}a\ufffdb\ud800c`);
    }
  });
}

for (const framing of ["json", "sse"]) {
  test(`a listing page of two million tiny values over ${framing} is refused unparsed`, async (t) => {
    const server = await serve(t, { framing });
    answer(server, "tools/list", { encodedResult: Buffer.from(`{"tools":[${"{},".repeat(2_000_000)}{}]}`) });
    await assert.rejects(rig.bind(await rig.connect(server.url), server.url), /too large/);
  });
}

test("a redirect loop ends after three hops", async (t) => {
  const bound = await bindServer(t, rig);
  answer(bound.server, "tools/call", { status: 307, headers: { location: "/mcp" } });
  await assert.rejects(bound.read(), /redirected more than 3/);
  assert.equal(bound.server.calls().length, 4);
  await assertRecovers(bound);
});

test("huge headers give a short error", async (t) => {
  const bound = await bindServer(t, rig);
  const huge = "x".repeat(60 * KIB);
  for (const hostile of [
    { status: 401, headers: { "www-authenticate": `Bearer error_description="${huge}"` } },
    { status: 307, headers: { location: `http://127.0.0.1:9/${huge}` } },
    { status: 500, headers: Object.fromEntries(times(20, (n) => [`x-${n}`, huge])) },
  ]) {
    answer(bound.server, "tools/call", hostile);
    await assert.rejects(bound.read(), ({ message }) => message.length < 1000);
  }
  await assertRecovers(bound);
});

test("a huge session id is refused when connecting", async (t) => {
  const server = await serve(t);
  answer(server, "initialize", { result: {}, headers: { "mcp-session-id": "s".repeat(40 * KIB) } });
  await assert.rejects(rig.connect(server.url), ({ page }) => /session id/.test(pageText(page)));
});

test("a flood of server requests ends the call, with few of them answered", async (t) => {
  const bound = await bindServer(t, rig);
  const pings = times(5000, (n) => `data: {"jsonrpc":"2.0","id":"p${n}","method":"ping"}\n\n`).join("");
  answer(bound.server, "tools/call", { status: 200, headers: SSE_TYPE, body: pings });
  await assert.rejects(bound.read(), /more than 200 requests/);
  assert.ok(bound.server.log.filter(({ rpc }) => rpc?.result).length <= 200);
  await assertRecovers(bound);
});

for (const [shape, padding] of Object.entries({
  "one long line": `${" ".repeat(900_000)}\n`,
  "many short lines": "\ndata: ".padEnd(100).repeat(9000) + "\n",
})) {
  test(`40 large replies of ${shape} that stall hold up no neighbour, and all arrive once they end`, async (t) => {
    const { server, read } = await bindServer(t, rig);
    const neighbour = await bindServer(t, rig, { resultBytes: 900_000 });
    const endings = [];
    answer(server, "tools/call", ({ rpc }, res) => {
      res.writeHead(200, SSE_TYPE).write(`data: ${reply(rpc.id, rawTextResult('"late"'))}${padding}`);
      endings.push(() => res.end("\n"));
    });
    const reads = Promise.all(times(40, () => read().then(({ text }) => text)));
    await until(() => endings.length === 40, "every call arrives");
    assert.equal((await neighbour.read()).text, neighbour.server.resultText);
    for (const end of endings) end();
    assert.deepEqual(new Set(await reads), new Set(["late"]));
  });
}
