// Accounts and bindings in the playground: what it shows is what a call will use.
import assert from "node:assert/strict";
import { randomInt } from "node:crypto";
import { after, test } from "node:test";
import { launchBrowser, screenshot } from "../../harness/index.mjs";
import { assertAccessible } from "../support/browser.mjs";
import { liveTokens, serve } from "../support/fixtures.mjs";
import { openPlayground, playgroundControls, submit } from "../support/playground.mjs";
import { keyServer, oauthServer } from "../support/signin.mjs";

const browser = await launchBrowser();
after(() => browser.close());

const ITEM = '{ "id": "1" }';
const badge = (page, text) => page.locator("#accounts").getByText(text, { exact: true }).waitFor();

test("a revoked key shows as expired, and only Reconnect brings its binding back", async (t) => {
  const server = await keyServer(t, "authorization", "Bearer old-key");
  const { page, connect, follow, grant, send, newest } = await openPlayground(t, browser);
  await connect(server.url, { api_key: "old-key" });
  await grant();
  server.key = ["authorization", "Bearer new-key"];
  await send("get_item", ITEM);
  await badge(page, "Expired");

  await connect(server.url, { api_key: "new-key" });
  await page.getByText("the new sign-in was dropped. Press Reconnect").waitFor();
  await badge(page, "Expired");
  await assertAccessible(page);
  await screenshot(page, "playground-expired");

  await submit(await follow(page.getByRole("button", { name: "Reconnect" })), { api_key: "new-key" });
  await page.bringToFront();
  await badge(page, "Connected");
  await send("get_item", ITEM);
  await newest("Ran without asking");
});

test("a revoked token shows as expired, and Disconnect takes the account and its binding away", async (t) => {
  const server = await oauthServer(t);
  const { page, press, menu, connect, grant, send, newest } = await openPlayground(t, browser);
  await connect(server.url);
  await grant();
  server.oauth.accessTokens.clear();
  server.oauth.refreshTokens.clear();
  await send("get_item", ITEM);
  await badge(page, "Expired");
  await press("Disconnect");
  await menu.waitFor({ state: "hidden" });
  assert.equal(await page.locator("#accounts li").count(), 0);

  await connect(server.url);
  await grant();
  await send("get_item", ITEM);
  await newest("Ran without asking");
  await press("Disconnect");
  await menu.waitFor({ state: "hidden" });
  assert.deepEqual(liveTokens(server), []);
});

test("Replace credentials in the picker offers Reconnect, for a sample too", async (t) => {
  const { page, press, picker, follow } = await openPlayground(t, browser);
  await press("To-do sample");
  await picker.button("Replace credentials").click();
  await badge(page, "Expired");
  await submit(await follow(page.getByRole("button", { name: "Reconnect" })), {});
  await page.bringToFront();
  await page.locator("#accounts li").waitFor({ state: "detached" });
});

test("two servers of one name can be told apart, and each tab calls the one that it shows", async (t) => {
  const servers = [await serve(t, { name: "Notes" }), await serve(t, { name: "Notes" })];
  const first = await openPlayground(t, browser);
  await first.connect(servers[0].url);
  await first.grant();
  const second = playgroundControls(await first.page.context().newPage());
  await second.page.goto(first.playground.url);
  await second.connect(servers[1].url);
  await second.grant();
  assert.deepEqual(
    await second.page.locator("#accounts .source").allTextContents(),
    servers.map(({ url }) => `Notes${url}`),
  );

  const callCounts = () => servers.map((server) => server.calls().length);
  await first.page.bringToFront();
  await first.send("get_item", ITEM);
  assert.deepEqual(callCounts(), [1, 0]);
  await first.page.reload();
  await first.send("get_item", ITEM);
  assert.equal(await first.page.locator("#grant-url").textContent(), servers[0].url);
  await second.page.bringToFront();
  await second.send("get_item", ITEM);
  assert.deepEqual(callCounts(), [2, 1]);
  await assertAccessible(second.page);
});

test("a restart on the same port keeps the OAuth redirect URI", async (t) => {
  const server = await oauthServer(t);
  // Below the range that the system hands out, so that no other test takes either port in between.
  const port = randomInt(20_000, 30_000);
  const printed = [];
  for (let run = 0; run < 2; run++) {
    const { playground, connect, grant } = await openPlayground(t, browser, { port });
    await connect(server.url);
    await grant();
    printed.push(playground.redirectUri);
    await playground.stop();
  }
  assert.equal(printed[1], printed[0]);
  assert.deepEqual(
    server.authorizations().map(({ redirect_uri }) => redirect_uri),
    printed,
  );
});

test("a sample's binding has a telling name, and its examples fit a limited grant", async (t) => {
  const { page, press, menu, picker, grant, send, newest } = await openPlayground(t, browser);
  await press("To-do sample");
  await picker.check("Read only");
  await grant();
  assert.equal(await page.locator("#binding-name").textContent(), "env.MCP_TO_DO_LIST");

  await press("Sample portal");
  await picker.chooseServer("tracker");
  await picker.check("All tools");
  await picker.limit("repo", "billing", "docs");
  await grant();
  await menu.selectOption("tracker_list_issues");
  const example = JSON.parse(await page.getByLabel("Arguments").inputValue());
  assert.deepEqual(example, { owner: "acme", repo: "billing" });
  await send("$batch");
  await press(/^Approve$/);
  await (await newest("Approved")).getByText("3 of 3 calls succeeded.").first().waitFor();
});
