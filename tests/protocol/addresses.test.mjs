// Addresses as people paste them, and what stands in front of a server.
import assert from "node:assert/strict";
import { test } from "node:test";
import { bindServer, echoed, rigForFile, rigForTest, serve } from "../support/fixtures.mjs";
import { on, redirect } from "../support/wire.mjs";
import { refusal } from "../support/protocol.mjs";

const rig = await rigForFile();

for (const status of [301, 302, 307, 308]) {
  test(`a ${status} that corrects a trailing slash keeps the method, body and key`, async (t) => {
    const override = ({ path }) => (path === "/mcp/" ? redirect(status, "/mcp") : undefined);
    const server = await serve(t, { override });
    const url = `${server.url}/`;
    const binding = await rig.bind(await rig.connect(url, { api_key: "key-1234" }), url);
    assert.deepEqual(echoed(await rig.call(binding, "get_item", { id: "7" })).args, { id: "7" });
    assert.ok(server.log.every(({ headers }) => headers.authorization === "Bearer key-1234"));
  });
}

test("a redirect from HTTPS to HTTP is not followed, and the HTTPS spelling is suggested", async (t) => {
  const urls = [];
  function outbound({ url }) {
    urls.push(url);
    return new Response(null, redirect(307, "http://mcp.example.com/mcp"));
  }
  const proxied = await rigForTest(t, { outbound });
  await assert.rejects(
    proxied.connect("https://mcp.example.com/mcp/"),
    /redirect to http:\/\/mcp\.example\.com\/mcp was not followed.*Try https:\/\/mcp\.example\.com\/mcp /,
  );
  assert.deepEqual(urls, ["https://mcp.example.com/mcp/"]);
});

for (const [what, type] of [
  ["a login page", "text/html"],
  ["an idle stream", "text/event-stream"],
]) {
  test(`a redirect to ${what} is reported with its target`, async (t) => {
    const override = ({ path }, res) =>
      path === "/mcp"
        ? redirect(302, "/there")
        : void res.writeHead(200, { "content-type": type }).write("\n");
    const server = await serve(t, { override });
    await assert.rejects(rig.connect(server.url), /redirected the request to \S+\/there/);
  });
}

for (const key of ["s3cr3t/KEY+0123456789", "k3y-42"]) {
  test(`a key of ${key.length} characters in the query is sent unchanged and shown nowhere`, async (t) => {
    const server = await serve(t);
    const query = `apiKey=${encodeURIComponent(key)}`;
    const url = `${server.url}?${query}`;
    const binding = await rig.bind(await rig.connect(url), url);
    await rig.call(binding, "get_item", { id: "1" });
    await rig.approve(binding, (await rig.call(binding, "create_item", { title: "Milk" })).actionId);
    assert.ok(server.log.every((request) => request.query.apiKey === key));

    const errors = [];
    for (const reply of [
      refusal(400, -32000, `Cannot POST /mcp?${query}`),
      redirect(307, `http://localhost:1/mcp?${query}`),
      redirect(302, `/login?next=${encodeURIComponent(url)}`),
      (_, res) => void res.destroy(),
    ]) {
      server.options.override = on("tools/call", reply);
      await assert.rejects(
        rig.call(binding, "get_item", { id: "1" }),
        ({ message }) => errors.push(message) > 0,
      );
    }
    // An action's tag holds the whole URL. It is a key for the host, which has that URL already.
    const prompts = rig.actions.map(({ description }) => ({
      ...description,
      actionKind: description.actionKind.label,
    }));
    const shown = JSON.stringify([errors, rig.logs, rig.observations, prompts, await rig.types(binding)]);
    assert.equal(shown.match(`.{0,100}${key.slice(0, 6)}`)?.[0], undefined);
  });
}

test("every request has a User-Agent, discovery and token requests too", async (t) => {
  const { server, account, read } = await bindServer(t, rig, { oauth: {} });
  await read();
  await rig.disconnect(account);
  const ours = server.log.filter(({ path }) => path !== "/authorize");
  for (const part of [".well-known", "register", "token", "revoke", "mcp"]) {
    assert.ok(
      ours.some(({ path }) => path.includes(part)),
      part,
    );
  }
  assert.ok(ours.every(({ headers }) => headers["user-agent"]?.startsWith("mcp-gatekeeper/")));
});

test("a 403 with a web page is reported as a block in front of the server", async (t) => {
  const { server, account, read } = await bindServer(t, rig);
  server.options.override = () => ({ status: 403, body: "<!DOCTYPE html><title>Just a moment</title>" });
  await assert.rejects(read(), /firewall or proxy/);
  await assert.rejects(rig.connect(server.url), /firewall or proxy/);
  assert.equal(rig.callbacks.findLast((call) => call.account === account).method, "complete");
});
