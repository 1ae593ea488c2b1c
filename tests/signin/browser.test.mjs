// The connect pages in Chromium.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { launchBrowser, screenshot } from "../../harness/index.mjs";
import { assertAccessible, newPage } from "../support/browser.mjs";
import { rigForFile, serve } from "../support/fixtures.mjs";
import { json } from "../support/wire.mjs";
import { protectedServer } from "../support/oidc-provider.mjs";
import { backTo, gate, keyServer, oauthServer } from "../support/signin.mjs";

const rig = await rigForFile();
const browser = await launchBrowser();
after(() => browser.close());

const heading = (page, name) => page.getByRole("heading", { name }).waitFor();
const focused = (page) =>
  page.evaluate(() => document.activeElement.name || document.activeElement.localName);

async function submit(page, link, url) {
  await page.goto(link);
  await page.getByLabel("Server URL").fill(url);
  await page.getByRole("button", { name: "Connect" }).click();
}

test("signing in at oidc-provider, then a refresh with rotation, a reconnect and a revocation", async (t) => {
  rig.newerHost = true;
  t.after(() => (rig.newerHost = false));
  const { server, provider, state } = await protectedServer(t);
  const page = await newPage(t, browser);
  await page.route("**/connect/handoff", (route) => route.fulfill({ body: "The host's page" }));
  async function signIn() {
    await page.getByLabel("User").fill("ann");
    await page.getByRole("button", { name: "Allow" }).click();
    await page.waitForURL(/\/connect\/handoff#/);
    await rig.sync();
    const { ticket, stageId } = rig.callbacks.at(-1);
    assert.equal(page.url(), `${rig.origin}/connect/handoff#${ticket}`);
    return stageId;
  }
  const latest = () => state.grants.at(-1);

  // Long enough to connect on a slow machine. A token is refreshed once half of so short a life is over.
  state.lifetime = 10;
  const { account, url } = await rig.connectLink();
  await submit(page, url, server.url);
  await signIn();
  const first = latest().issued;
  state.lifetime = 3600;
  await sleep(5000);

  const binding = await rig.bind(account, server.url);
  const read = () => rig.call(binding, "get_item", { id: "1" });
  assert.deepEqual([(await read()).status, state.user], ["ok", "ann"]);
  assert.deepEqual(
    state.grants.map(({ sent }) => sent.refresh_token),
    [undefined, first.refresh_token],
  );
  assert.notEqual(latest().issued.refresh_token, first.refresh_token);
  assert.equal(server.log.at(-1).headers.authorization, `Bearer ${latest().issued.access_token}`);

  await (await provider.AccessToken.find(latest().issued.access_token)).destroy();
  await assert.rejects(read(), /Reconnect/);
  assert.equal(rig.callbacks.at(-1).method, "credentialsExpired");
  await page.goto((await rig.user(account, "reconnect")).url);
  await rig.user(account, "commitReconnect", await signIn());
  assert.equal((await read()).status, "ok");

  const { access_token, refresh_token } = latest().issued;
  const live = async () =>
    [await provider.AccessToken.find(access_token), await provider.RefreshToken.find(refresh_token)].filter(
      Boolean,
    );
  assert.equal((await live()).length, 2);
  await rig.disconnect(account);
  assert.deepEqual(await live(), []);
});

test("the form works by keyboard and is sent once, and a popup closes when it is done", async (t) => {
  const server = await serve(t);
  const opener = await newPage(t, browser);
  const { url } = await rig.connectLink();
  const [page] = await Promise.all([
    opener.waitForEvent("popup"),
    opener.evaluate((to) => void open(to), url),
  ]);
  await page.locator("#url:focus").waitFor();
  await page.keyboard.type(server.url);
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  for (const name of [
    "api_key",
    "api_key_header",
    "headers",
    "client_id",
    "client_secret",
    "scope",
    "label",
    "button",
  ]) {
    await page.keyboard.press("Tab");
    assert.equal(await focused(page), name);
  }

  const greeting = gate(() => undefined);
  server.options.override = greeting.reply;
  const busy = page.waitForEvent("console");
  await page.evaluate(() =>
    addEventListener("formdata", () => console.log(document.querySelector("button").disabled)),
  );
  const closed = page.waitForEvent("close");
  const pressed = page.keyboard.press("Enter");
  assert.equal((await busy).text(), "true");
  greeting.release();
  await Promise.all([pressed, closed]);
});

test("the policy stops a script that is not the page's own", async (t) => {
  const page = await browser.newPage();
  t.after(() => page.close());
  await page.goto((await rig.connectLink()).url);
  await assert.rejects(page.addScriptTag({ content: "document.title = 'Taken'" }), /Content Security Policy/);
});

test("every page is accessible, and fits a phone, in light and dark", async (t) => {
  const page = await newPage(t, browser);
  const connectTo = async (url) => submit(page, (await rig.connectLink()).url, url);
  const [keyed, closed, denying] = [
    await keyServer(t, "x-api-key", "k-123"),
    await oauthServer(t),
    await oauthServer(t),
  ];
  closed.on("/register", { status: 403, body: "Forbidden" });
  denying.on("/authorize", ({ query }) => backTo(query, { error: "access_denied" }));
  const broken = await serve(t, { override: () => json({ message: `Down: ${"x".repeat(150)}` }, 503) });
  const account = await rig.connect(keyed.url, { api_key: "k-123", api_key_header: "X-API-Key" });

  for (const [name, title, focus, open] of [
    ["form", "Connect an MCP server", "url", async () => page.goto((await rig.connectLink()).url)],
    ["address", "Check what you entered", "url", () => connectTo("ftp://127.0.0.1")],
    ["down", "Could not connect to the server", "url", () => connectTo(broken.url)],
    ["key", "needs an API key", "api_key", () => connectTo(keyed.url)],
    ["client", "needs a pre-registered", "client_id", () => connectTo(closed.url)],
    ["denied", "did not succeed", undefined, () => connectTo(denying.url)],
    ["reconnect", "Reconnect", undefined, async () => page.goto((await rig.user(account, "reconnect")).url)],
    ["expired", "has expired", undefined, () => page.goto(`${rig.baseUrl}/oauth`)],
  ]) {
    await open();
    await heading(page, title);
    if (focus) await page.locator(`#${focus}:focus`).waitFor();
    assert.equal(await page.evaluate(() => scrollY), 0, name);
    for (const [colorScheme, width] of [
      ["light", 640],
      ["dark", 320],
    ]) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 640 });
      await assertAccessible(page);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width, name);
      await screenshot(page, `connect-${name}-${colorScheme}`);
    }
  }
});
