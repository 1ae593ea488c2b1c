// The default settings, under which only public HTTPS addresses are contacted. Every request that the
// Worker makes is answered by a mock, whatever host it names.
import assert from "node:assert/strict";
import { after, beforeEach, test } from "node:test";
import { pageText, startServer, visit } from "../../harness/index.mjs";
import { answer, internetOf, readTool, rigForFile, tool } from "../support/fixtures.mjs";

const LINEAR = "https://mcp.linear.app/mcp";

const server = await startServer({ tools: [readTool("list_issues"), tool("create_issue")] });
after(() => server.stop());
const { port } = new URL(server.url);
const { urls, outbound } = internetOf(server);
const rig = await rigForFile({ outbound, vars: { MCP_ALLOW_INSECURE: undefined } });

beforeEach(() => {
  urls.length = 0;
  server.options.override = undefined;
});

test("only HTTPS servers are offered", async () => {
  const resources = await rig.vendor("getSupportedResources");
  assert.deepEqual(
    resources.map(({ urlPattern }) => urlPattern),
    ["https://*"],
  );
});

test("plain HTTP is refused unsent", async () => {
  const page = await visit((await rig.connectLink()).url, { url: "http://mcp.example.com/mcp" });
  assert.equal(page.status, 400);
  assert.match(pageText(page), /HTTPS/);
  assert.deepEqual(urls, []);
});

test("a local host is refused unsent, however it is spelt", async () => {
  const { url } = await rig.connectLink();
  const names = ["localhost", "LOCALHOST.", "app.localhost", "mcp.example.internal"];
  const addresses = [
    "127.0.0.1",
    "127.1",
    "2130706433",
    "0x7f000001",
    "0177.0.0.1",
    "[::1]",
    "[::ffff:127.0.0.1]",
  ];
  for (const host of [...names, ...addresses]) {
    const page = await visit(url, { url: `https://${host}:${port}/mcp` });
    assert.equal(page.status, 400, host);
    assert.match(pageText(page), /private|local host/i, host);
  }
  assert.deepEqual(urls, []);
});

test("a public name that only looks like a private address is accepted", async () => {
  await rig.connect("https://10.example.com/mcp");
  assert.deepEqual([...new Set(urls)], ["https://10.example.com/mcp"]);
});

test("a redirect to a local host is not followed", async () => {
  server.options.override = () => ({ status: 303, headers: { location: `https://localhost:${port}/mcp` } });
  await assert.rejects(rig.connect("https://mcp.example.com/mcp"), /502/);
  assert.deepEqual([...new Set(urls)], ["https://mcp.example.com/mcp"]);
});

test("the client's name defaults to Gadgets", async () => {
  const names = [];
  answer(server, "initialize", ({ rpc }) => void names.push(rpc.params.clientInfo.name));
  await rig.connect(LINEAR);
  assert.deepEqual(names, ["Gadgets"]);
});

test("the names and tags that hosts and Gadgets have stored stay the same", async () => {
  const binding = await rig.bind(await rig.connect(LINEAR), LINEAR);
  const { suggestedBindingName, tsType } = await rig.describe(binding);
  assert.equal(suggestedBindingName, "MCP_LINEAR");
  assert.equal(tsType, "McpLineare249Session");

  await rig.session(binding, "createIssue", {});
  assert.deepEqual(rig.actions.at(-1).description.actionKind, {
    tag: "mcp%3Ahttps%253A%252F%252Fmcp.linear.app%252Fmcp:create_issue",
    label: "create_issue",
  });
});

test("an account made in insecure mode stops working when that mode is turned off", async () => {
  const url = "http://mcp.example.com/mcp";
  await rig.restart({ vars: { MCP_ALLOW_INSECURE: "TRUE" } });
  const binding = await rig.bind(await rig.connect(url), url);
  await rig.restart({ vars: { MCP_ALLOW_INSECURE: "false" } });
  urls.length = 0;
  await assert.rejects(rig.call(binding, "list_issues"), /HTTPS/);
  assert.deepEqual(urls, []);
});
