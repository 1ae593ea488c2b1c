// The connect form in Chromium, as a new user gets it wrong and tries again.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launchBrowser, screenshot } from "../../harness/index.mjs";
import { assertAccessible, newPage, openPicker } from "../support/browser.mjs";
import { rigForFile, serve } from "../support/fixtures.mjs";
import { OWN_CLIENT, provider } from "../support/provider.mjs";
import { connected, html, keyServer, oauthServer, reconnectLink } from "../support/signin.mjs";
import { json } from "../support/wire.mjs";

const rig = await rigForFile();
const browser = await launchBrowser();
after(() => browser.close());

async function openForm(t, link) {
  const page = await newPage(t, browser, { viewport: { width: 640, height: 640 } });
  await page.addInitScript(() => (globalThis.close = () => {}));
  await page.goto(link ?? (await rig.connectLink()).url);
  return {
    page,
    value: (name) => page.locator(`#${name}`).inputValue(),
    async submit(fields = {}) {
      for (const [name, value] of Object.entries(fields)) {
        if (await page.locator(`#${name}`).isHidden())
          await page.getByText("More options", { exact: true }).click();
        await page.locator(`#${name}`).fill(value);
      }
      await Promise.all([page.waitForEvent("load"), page.getByRole("button").click()]);
    },
    async shows(text, focus, picture) {
      assert.match(await page.locator("main").innerText(), text);
      if (focus) await page.locator(`#${focus}:focus`).waitFor();
      if (!picture) return;
      await assertAccessible(page);
      await screenshot(page, `connect-${picture}`);
    },
  };
}

test("a local command is named as such, and a pasted configuration connects", async (t) => {
  const server = await keyServer(t, "x-api-key", "k-123");
  const form = await openForm(t);
  await form.submit({ url: "npx -y @shop/mcp-server" });
  await form.shows(/local server/, "url", "local");
  const entry = { url: server.url, headers: { "X-API-Key": "k-123" } };
  await form.submit({ url: JSON.stringify({ mcpServers: { shop: entry } }, null, 2) });
  await form.shows(/^Connected/);
});

test("well-known servers are suggested, with what each needs", async (t) => {
  const form = await openForm(t);
  assert.ok((await form.page.locator("#servers option").count()) >= 20);
  // It is only typed, and never submitted.
  await form.page.locator("#url").fill("https://mcp.slack.com/mcp");
  await form.shows(/Slack: needs your own OAuth client.*Client ID/s, "url", "suggestion");
});

test("each cause is in plain words, with focus on the wrong field", async (t) => {
  const [server, closed] = [await serve(t), await serve(t)];
  server.options.override = ({ rpc, headers }) =>
    rpc?.method === "tools/list" && headers.authorization !== "Bearer right" ? json({}, 401) : undefined;
  await closed.stop();
  closed.stop = () => {};
  const form = await openForm(t);
  for (const [fields, text, focus, picture] of [
    [{ url: server.url.replace("http:", "https:") }, /does not speak HTTPS/, "url", "plain-http"],
    [{ url: closed.url }, /nothing is listening/, "url"],
    [{ url: server.url.replace("127.", "127 .") }, /has a space/, "url"],
    [{ url: server.url, api_key: "kéy" }, /plain ASCII/, "api_key"],
    [{ api_key: "right", api_key_header: "X API" }, /must be a name/, "api_key_header"],
    [{ headers: "no colon" }, /Line 1 of the headers/, "headers"],
    [{ api_key: "wrong" }, /Could not connect with this key/, "api_key", "late-refusal"],
    [{ api_key: "right" }, /^Connected/],
  ]) {
    await form.submit(fields);
    await form.shows(text, focus, picture);
  }
});

test("Deny and a mistyped client secret end on the filled form, without its secrets", async (t) => {
  const refusals = [{ error: "access_denied" }];
  const { server } = await provider(t, { refuse: () => refusals.pop() });
  const form = await openForm(t);
  await form.submit({ url: server.url, ...OWN_CLIENT, label: "Work" });
  await form.shows(/did not succeed.*access_denied/s, undefined, "denied-form");
  const values = await Promise.all(["url", "client_id", "client_secret", "label"].map(form.value));
  assert.deepEqual(values, [server.url, OWN_CLIENT.client_id, "", "Work"]);
  await form.submit({ client_secret: "mistyped" });
  await form.shows(/invalid_client/, "client_secret");
  await form.submit({ client_secret: OWN_CLIENT.client_secret });
  await form.shows(/^Connected/);
});

test("Back from the provider gives the filled form, also when that was the answer to a POST", async (t) => {
  const server = await oauthServer(t);
  server.on("/authorize", html(200));
  const form = await openForm(t);
  await form.submit({ url: "ftp://127.0.0.1" });
  await form.submit({ url: server.url, label: "Work" });
  await form.page.goBack();
  assert.deepEqual([await form.value("url"), await form.value("label")], [server.url, "Work"]);
  server.on("/authorize", undefined);
  await form.submit();
  await form.shows(/^Connected/);
});

test("connecting again says that the old key stays, and the picker leads to replacing it", async (t) => {
  const server = await serve(t);
  const account = await rig.connect(server.url, { api_key: "first" }, { owner: "ann" });
  const binding = await rig.bind(account, server.url);
  async function keyInUse() {
    await rig.call(binding, "get_item", { id: "1" });
    return server.log.at(-1).headers.authorization;
  }
  const again = await openForm(t, (await rig.connectLink({ owner: "ann" })).url);
  await again.submit({ url: server.url, api_key: "second" });
  await again.shows(/Already connected.*Replace credentials/s, undefined, "already");

  const picker = await openPicker(t, { browser, rig, account });
  await picker.button("Replace credentials").click();
  await picker.shows("Now press Reconnect");
  await picker.assertAccessible();
  await screenshot(picker.page, "picker-replace");
  assert.equal(await keyInUse(), "Bearer first");
  assert.equal(rig.callbacks.findLast((call) => call.account === account).method, "credentialsExpired");

  const form = await openForm(t, await reconnectLink(rig, account));
  await form.submit({ api_key: "second" });
  assert.equal(await keyInUse(), "Bearer second");
});

test("a Header or Client ID that is cleared when reconnecting stays cleared", async (t) => {
  const keyed = await keyServer(t, "x-api-key", "k-123");
  const user = await connected(rig, keyed, { api_key: "k-123", api_key_header: "X-API-Key" });
  keyed.key = ["authorization", "Bearer k-123"];
  const form = await openForm(t, await reconnectLink(rig, user.account));
  await form.submit({ api_key_header: "" });
  await form.shows(/enter the key again/, "api_key", "cleared");
  await form.submit({ api_key: "k-123" });
  await user.assertWorks();

  const { server, authorizations } = await provider(t, { register: () => undefined });
  const { account } = await connected(rig, server, OWN_CLIENT);
  await (await openForm(t, await reconnectLink(rig, account))).submit({ client_id: "" });
  assert.equal(authorizations().at(-1).client_id, "dynamic");
});
