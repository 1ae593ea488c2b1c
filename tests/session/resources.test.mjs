// `$resource` follows the links that a binding's own results gave, and no others.
import assert from "node:assert/strict";
import { test } from "node:test";
import { deploy } from "../support/deployments.mjs";
import { answer, bindServer, readTool, refusing, rigForFile, times, until } from "../support/fixtures.mjs";
import { challenge, signedIn } from "../support/signin.mjs";
import { requestsOf } from "../support/wire.mjs";

const rig = await rigForFile();
const NOT_GIVEN = /only the uri of a resource_link/;

/** Makes every tool of `server` give links to `uris`, and every resource hold its own URI. */
function linkTo(server, uris) {
  server.options.override = ({ rpc }) => {
    if (rpc?.method === "resources/read")
      return { result: { contents: [{ uri: rpc.params.uri, text: rpc.params.uri }] } };
    if (rpc?.method !== "tools/call" || rpc.params.name.startsWith("portal_")) return undefined;
    return { result: { content: uris.map((uri) => ({ type: "resource_link", uri, name: "A file" })) } };
  };
}

test("a link from a read or an action can be read, after a restart too, as an observation", async (t) => {
  const { server, binding, read, queue, observations } = await bindServer(t, rig);
  linkTo(server, ["repo://a"]);
  await read();
  linkTo(server, ["repo://b"]);
  await rig.approve(binding, await queue());
  await rig.evict(binding);
  for (const uri of ["repo://a", "repo://b"]) {
    const content = [{ type: "resource", resource: { uri, text: uri } }];
    assert.deepEqual(await rig.session(binding, "$resource", uri), { status: "ok", content, text: uri });
    assert.ok(observations().at(-1).description.description.includes(uri));
  }
  await refusing(rig, "observations", () =>
    assert.rejects(rig.session(binding, "$resource", "repo://a"), /refuses/),
  );
  assert.equal(requestsOf(server, "resources/read").length, 2);
});

test("a URI that the Gadget could have chosen, or that another binding was given, is refused", async (t) => {
  const { server, account, binding, read } = await bindServer(t, rig);
  const chosen = ["file:///etc/passwd", "repo://a/../b", "repo://a/%2E%2e/b", "repo://a\\..\\b"];
  for (const dots of [".\t.", ".\r\n.", "%2\te.", ".%09.", "%252e%252e", "..;x"])
    chosen.push(`repo://a/${dots}/b`);
  chosen.push("repo://a/..\0", "repo:../b", "file:///etc/shadow");
  linkTo(server, [...chosen, "repo://fine"]);
  await read({ id: "see file:///etc/passwd and file:///etc/sha\tdow" });
  assert.equal((await rig.session(binding, "$resource", "repo://fine")).status, "ok");
  server.log.length = 0;
  for (const uri of [...chosen, "repo://never", 7])
    await assert.rejects(rig.session(binding, "$resource", uri), NOT_GIVEN);
  await assert.rejects(
    rig.session(await rig.bind(account, server.url), "$resource", "repo://fine"),
    NOT_GIVEN,
  );
  assert.deepEqual(requestsOf(server, "resources/read"), []);
});

test("the last 1,000 links are remembered", async (t) => {
  const { server, binding, read } = await bindServer(t, rig);
  for (const uris of [["repo://old", "repo://kept"], times(999, (n) => `repo://${n}`)]) {
    linkTo(server, uris);
    await read();
  }
  await assert.rejects(rig.session(binding, "$resource", "repo://old"), NOT_GIVEN);
  assert.equal((await rig.session(binding, "$resource", "repo://kept")).text, "repo://kept");
});

test("it is refused under ask=all and on a portal", async (t) => {
  const asking = await bindServer(t, rig, { fragment: "#ask=all" });
  linkTo(asking.server, ["repo://a"]);
  await rig.approve(asking.binding, await asking.queue());
  await assert.rejects(rig.session(asking.binding, "$resource", "repo://a"), /ask=all/);

  const portal = await deploy("portal");
  const { binding, call } = await portal.bind([readTool("hub_get")]);
  linkTo(portal.server, ["repo://a"]);
  await call("hub_get");
  await assert.rejects(portal.rig.session(binding, "$resource", "repo://a"), /on a portal/);
});

test("it is refused on a portal that was connected as a plain server", async (t) => {
  const portal = { hub: [readTool("get")] };
  const { server, binding } = await bindServer(t, rig, { portal, fragment: "#tool=hub_get" });
  linkTo(server, ["repo://a"]);
  await rig.call(binding, "hub_get");
  await rig.evict(binding);
  await assert.rejects(rig.session(binding, "$resource", "repo://a"), /on a portal/);
});

test("a change of tools that is announced with a resource is heeded", async (t) => {
  const { server, binding, read } = await bindServer(t, rig);
  linkTo(server, ["repo://a"]);
  await read();
  answer(server, "resources/read", ({ rpc }) => ({
    status: 200,
    headers: { "content-type": "text/event-stream" },
    body: [{ method: "notifications/tools/list_changed" }, { id: rpc.id, result: { contents: [] } }]
      .map((message) => `data: ${JSON.stringify({ jsonrpc: "2.0", ...message })}\n\n`)
      .join(""),
  }));
  await rig.session(binding, "$resource", "repo://a");
  server.log.length = 0;
  await read();
  assert.equal(requestsOf(server, "tools/list").length, 1);
});

test("a resource that is read tells the host that an expired account works again", async (t) => {
  const { server, user } = await signedIn(t, rig);
  server.on("tools/call", {
    result: { content: [{ type: "resource_link", uri: "repo://a", name: "A file" }] },
  });
  await user.read();
  server.on("tools/call", challenge("Bearer"));
  await assert.rejects(user.read(), /Reconnect/);
  server.on("resources/read", { result: { contents: [] } });
  await rig.session(user.binding, "$resource", "repo://a");
  await until(async () => (await user.heard("credentialsRestored")).length === 1, "the host hears");
});
