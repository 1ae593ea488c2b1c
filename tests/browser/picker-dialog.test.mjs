// The picker in a dialog that shows only its top, as Cloudflare OS does on a laptop's screen.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { build } from "esbuild";
import { launchBrowser, sampleTools, screenshot } from "../../harness/index.mjs";
import { rigForFile, serve, until } from "../support/fixtures.mjs";
import { newPage, pickerControls } from "../support/browser.mjs";

const DIALOG_HEIGHT = 420;

const rig = await rigForFile();
const browser = await launchBrowser();
after(() => browser.close());
const entryPoints = [join(import.meta.dirname, "../support/picker-dialog.mjs")];
const { outputFiles } = await build({ entryPoints, bundle: true, globalName: "host", write: false });

/** `above` is the height of what the dialog has before the picker. `grant` is what an agent asked for. */
async function openInDialog(t, above, grant) {
  const server = await serve(t, { tools: sampleTools(200) });
  const account = await rig.connect(server.url);
  const page = await newPage(t, browser, { viewport: { width: 720, height: 900 } });
  await page.exposeFunction("callUi", (method, ...args) => rig.configurator(account, method, ...args));
  await page.setContent(`<body style="margin: 0">
    <div id="dialog" style="height: ${DIALOG_HEIGHT}px; overflow-y: auto">
      <div id="placeholder" style="height: 80px; margin: ${above}px 0 20px"></div>
    </div>
    <button id="add" disabled>Add</button><output id="url"></output>`);
  await page.addScriptTag({ content: outputFiles[0].text });
  const html = await rig.configurator(account, "iframeHtml");
  const request = grant ? { resourceUrl: `${server.url}#${grant}`, resourceUrlPattern: server.url } : null;
  const mount = ([html, request]) => globalThis.host.mount(html, globalThis.callUi, request);
  await page.evaluate(mount, [html, request]);
  const frame = await (await page.waitForSelector("iframe")).contentFrame();
  const controls = pickerControls(frame);
  await controls.rows.first().waitFor();
  const inView = async (selector) => {
    const { y, height } = await frame.locator(selector).boundingBox();
    return y >= 0 && y + height <= DIALOG_HEIGHT;
  };
  const comesIntoView = (selector) => until(() => inView(selector), `${selector} is in view`);
  return { ...controls, account, page, frame, inView, comesIntoView };
}

test("what takes the keyboard is scrolled into view, down and up", async (t) => {
  const picker = await openInDialog(t, 220);
  await picker.button("Limit to…").click();
  await picker.comesIntoView("#finder");
  await picker.search.focus();
  await picker.comesIntoView(".catalog");
  assert.equal(await picker.inView("#all"), false);
  while (!(await picker.frame.locator("[type=radio]:focus").count()))
    await picker.page.keyboard.press("Shift+Tab");
  await picker.comesIntoView("#all");
});

test("the wheel over a long list brings the end of the picker into view", async (t) => {
  const picker = await openInDialog(t, 100);
  await picker.rows.first().hover();
  assert.equal(await picker.inView("#tools"), false);
  await picker.page.mouse.wheel(0, 400);
  await picker.comesIntoView("#tools");
});

test("asking to choose tools brings the list into view", async (t) => {
  const picker = await openInDialog(t, 220);
  await picker.check("Chosen tools");
  await picker.comesIntoView(".catalog");
});

test("what is granted stays beside the button however the dialog is scrolled", async (t) => {
  const picker = await openInDialog(t, 160);
  await picker.check("All tools");
  for (const top of [0, 37, 120, 10_000, 0]) {
    await picker.page.locator("#dialog").evaluate((dialog, top) => dialog.scrollTo(0, top), top);
    const isBesideButton = async () => {
      const { y, height } = await picker.frame.locator("#footer").boundingBox();
      return y + height <= DIALOG_HEIGHT + 1 && y + height > DIALOG_HEIGHT - 30;
    };
    await until(isBesideButton, `the sentence is at the dialog's edge when scrolled to ${top}`);
  }
  await screenshot(picker.page, "picker-clipped", { clip: { x: 0, y: 0, width: 720, height: 460 } });
});

test("a requested grant comes into view in a dialog that has no room for the picker", async (t) => {
  for (const above of [DIALOG_HEIGHT - 30, DIALOG_HEIGHT + 60]) {
    const picker = await openInDialog(t, above, "access=read");
    await picker.page.locator("#add:enabled").waitFor();
    await picker.comesIntoView("#summary");
  }
});

test("a tool can be found, permitted and added in the dialog", async (t) => {
  const picker = await openInDialog(t, 220);
  assert.ok(await picker.page.locator("#add").isDisabled());
  await picker.find("create_item");
  await picker.comesIntoView(".catalog");
  await picker.row("create_item").click();
  await picker.permit("create_item", "rule");
  await picker.comesIntoView("#summary");
  await picker.page.locator("#add").click();
  const url = await picker.page.locator("#url:not(:empty)").textContent();
  const kinds = await rig.gatekeeper(await rig.bind(picker.account, url), "getAutoApprovableActions");
  assert.deepEqual(
    kinds.map(({ label }) => label),
    ["create_item"],
  );
});
