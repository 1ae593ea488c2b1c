// The connect form with the operator's servers, in Chromium.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launchBrowser, screenshot } from "../../harness/index.mjs";
import { assertAccessible, newPage } from "../support/browser.mjs";
import { serve } from "../support/fixtures.mjs";
import { listing, ORG_KEY } from "../support/operator.mjs";

const browser = await launchBrowser();
after(() => browser.close());

for (const colorScheme of ["light", "dark"]) {
  test(`a listed server connects by its button or its options, in the ${colorScheme} theme`, async (t) => {
    const server = await serve(t);
    const headers = { Authorization: "Bearer $ORG_KEY", "X-Tenant": "acme" };
    const wiki = { url: server.url, name: "Wiki", description: "Our pages", headers };
    const rig = await listing(t, [wiki, "notion", "notoin"]);
    const page = await newPage(t, browser, { viewport: { width: 400, height: 700 }, colorScheme });
    await page.addInitScript(() => (globalThis.close = () => {}));
    const open = async () => page.goto((await rig.connectLink()).url);
    const press = (name) =>
      Promise.all([page.waitForEvent("load"), page.getByRole("button", { name }).click()]);
    const shows = async (text, picture) => {
      assert.match(await page.locator("main").innerText(), text);
      await assertAccessible(page);
      await screenshot(page, `connect-listed-${picture}-${colorScheme}`);
    };

    await open();
    await shows(/Wiki.*Notion.*Entry 3/s, "buttons");
    await press(/^Wiki/);
    await shows(/^Connected/, "connected");
    assert.equal(server.log.at(-1).headers.authorization, `Bearer ${ORG_KEY}`);

    server.log.length = 0;
    await open();
    await press("Options for Wiki");
    await shows(/Wiki.*API key.*Or choose again/s, "options");
    await page.getByLabel("Extra headers").fill("X-Tenant: globex");
    await press(/^Connect$/);
    await shows(/organisation sets the header X-Tenant/, "refused");
    await page.locator("#headers:focus").waitFor();
    assert.deepEqual(server.log, []);
    await page.getByLabel("Key", { exact: true }).fill("my-own-key");
    await press(/^Connect$/);
    assert.equal(server.log.at(-1).headers.authorization, "Bearer my-own-key");
  });
}
