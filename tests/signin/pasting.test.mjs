// What people paste into the address field from a server's instructions.
import assert from "node:assert/strict";
import { test } from "node:test";
import { visit } from "../../harness/index.mjs";
import { field, KIB, rigForFile, serve } from "../support/fixtures.mjs";
import { attempt, keyServer } from "../support/signin.mjs";

const rig = await rigForFile();
const pretty = (value) => JSON.stringify(value, null, 2);

test("a configuration or a command connects, with its headers", async (t) => {
  const server = await keyServer(t, "authorization", "Bearer k-123");
  const { url } = server;
  const headers = { Authorization: "Bearer k-123" };
  const bridge = {
    command: "npx",
    args: ["-y", "mcp-remote@latest", url, "--header", "Authorization:${AUTH}"],
  };
  for (const pasted of [
    pretty({ mcpServers: { shop: { type: "http", url, headers } } }),
    pretty({ servers: { shop: { serverUrl: url, headers } }, inputs: [] }).replaceAll("\n", " "),
    `\`\`\`json\n${pretty({ url, headers })}\n\`\`\``,
    `"shop": ${pretty({ httpUrl: url, headers })},`,
    pretty({ mcpServers: { shop: { ...bridge, env: { AUTH: "Bearer k-123" } } } }),
    `npx -y mcp-remote ${url} --header "Authorization: Bearer k-123"`,
    `$ claude mcp add --transport http shop ${url} \\\n  --header 'Authorization: Bearer k-123'`,
    `claude mcp add -s user shop -- npx mcp-remote "${url}" \\   --header=“Authorization: Bearer k-123”`,
    `claude mcp add-json shop '${JSON.stringify({ type: "http", url, headers })}'`,
    `mcp-proxy --headers Authorization 'Bearer k-123' ${url}`,
    `uvx mcp-proxy -H Authorization "Bearer k-123" ${url}`,
    `curl ${url} -H "Content-Type: application/json" -H "Authorization: Bearer k-123"`,
  ]) {
    const account = await rig.connect(pasted);
    assert.equal((await rig.user(account, "describe")).uniqueName, url, pasted);
  }
  assert.deepEqual(new Set(server.log.map(({ path }) => path)), new Set(["/mcp"]));
});

test("quotation marks around an address are not part of it", async (t) => {
  const { url } = await serve(t);
  for (const pasted of [
    `"${url}"`,
    `"${url}",`,
    `'${url}'`,
    `\`${url}\``,
    `“${url}”`,
    `‘${url}’`,
    `codex mcp add a --url ${url}`,
  ]) {
    assert.equal((await rig.user(await rig.connect(pasted), "describe")).uniqueName, url, pasted);
  }
});

test("quotation marks around a key or a header are not part of it", async (t) => {
  const { url, log } = await serve(t);
  const keys = ["`abc`", 'Bearer "abc"', '"abc",', "“Bearer abc”", 'Authorization: "Bearer abc"'];
  const lines = [
    '"Authorization": "Bearer abc",',
    "`Authorization: Bearer abc`",
    "“Authorization”: “Bearer abc”",
  ];
  for (const fields of [...keys.map((api_key) => ({ api_key })), ...lines.map((headers) => ({ headers }))]) {
    await rig.connect(url, fields);
    assert.equal(log.at(-1).headers.authorization, "Bearer abc", JSON.stringify(fields));
  }
  await rig.connect(url, { api_key: "abc'," });
  assert.equal(log.at(-1).headers.authorization, "Bearer abc',");
});

test("what cannot be connected is named, sends nothing, and is not shown again", async (t) => {
  const { url, log } = await serve(t);
  const local = { command: "docker", args: ["run", "shop", url], env: { KEY: "k-123" } };
  for (const [pasted, reason] of [
    [`npx -y shop-server ${url} --key k-123`, /local server/],
    ["claude mcp add shop -e KEY=k-123 -- ./shop", /local server/],
    [pretty({ mcpServers: { local } }), /local server/],
    [pretty({ mcpServers: { local, remote: { url } } }), /has 2 servers/],
    [`{"url": "${url}", "key": "k-123"`, /not valid JSON/],
    [`${'{"a":'.repeat(2000)}"k-123"`, /not valid JSON/],
    [`npx mcp-remote ${url} --header "X-Key: k-123`, /never closed/],
    [`${url}?key=k-123 ${"x ".repeat(8 * KIB)}`, /longer than 16 KiB/],
    [`${url} /?key=k-123`, /has a space/],
    [url.replace("//", "//ann:k-123@"), /password/],
  ]) {
    const page = await attempt(rig, pasted);
    assert.equal(page.status, 400, page.text);
    assert.match(page.text, reason);
    assert.ok(!page.html.includes("k-123"), pasted);
  }
  assert.deepEqual(log, []);
});

test("a placeholder is not sent, and the form asks for the key that it stands for", async (t) => {
  const server = await keyServer(t, "x-api-key", "k-123");
  for (const placeholder of ["<YOUR_KEY>", "YOUR_API_KEY", "${input:key}"]) {
    const page = await attempt(rig, pretty({ url: server.url, headers: { "X-API-Key": placeholder } }));
    assert.match(page.text, /placeholder for a key/);
    assert.deepEqual(
      [field(page, "url").value, field(page, "api_key_header").value],
      [server.url, "X-API-Key"],
    );
  }
  assert.deepEqual(server.log, []);
  await rig.connect(`npx mcp-remote ${server.url} --header "X-API-Key: $KEY"`, { api_key: "k-123" });
});

test("an address that comes back with its secret masked can be sent again as it is", async (t) => {
  const server = await serve(t, { override: () => ({ status: 503 }) });
  const { url } = await rig.connectLink();
  const masked = field(await visit(url, { url: `${server.url}?team=a&key=k-123` }), "url").value;
  assert.equal(masked, `${server.url}?team=a&key=***`);
  server.options.override = undefined;
  assert.equal((await visit(url, { url: masked })).status, 200);
  assert.ok(server.log.every(({ query }) => query.key === "k-123"));
  assert.match((await attempt(rig, masked)).text, /where its secret was/);
});
