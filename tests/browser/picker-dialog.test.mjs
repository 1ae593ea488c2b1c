// The picker in a dialog that shows only its top, as Cloudflare OS does on a laptop's screen.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { build } from "esbuild";
import { launchBrowser, sampleTools } from "../../harness/index.mjs";
import { rigForFile, serve, until } from "../support/fixtures.mjs";
import { newPage, pickerControls } from "../support/browser.mjs";

const DIALOG_HEIGHT = 360;

const rig = await rigForFile();
const browser = await launchBrowser();
after(() => browser.close());
const entryPoints = [join(import.meta.dirname, "../support/picker-dialog.mjs")];
const { outputFiles } = await build({ entryPoints, bundle: true, globalName: "host", write: false });

/** `above` is the height of what the dialog has before the picker. */
async function openInDialog(t, above) {
  const server = await serve(t, { tools: sampleTools(200) });
  const account = await rig.connect(server.url);
  const page = await newPage(t, browser, { viewport: { width: 720, height: 900 } });
  await page.exposeFunction("callUi", (method, ...args) => rig.configurator(account, method, ...args));
  await page.setContent(`<body style="margin: 0">
    <div id="dialog" style="height: ${DIALOG_HEIGHT}px; overflow-y: auto">
      <div id="placeholder" style="height: 80px; margin: ${above}px 0 20px">`);
  await page.addScriptTag({ content: outputFiles[0].text });
  const html = await rig.configurator(account, "iframeHtml");
  await page.evaluate((html) => globalThis.host.mount(html, globalThis.callUi), html);
  const frame = await (await page.waitForSelector("iframe")).contentFrame();
  const controls = pickerControls(frame);
  await controls.rows.first().waitFor();
  const inView = async (selector) => {
    const { y, height } = await frame.locator(selector).boundingBox();
    return y >= 0 && y + height <= DIALOG_HEIGHT;
  };
  const comesIntoView = (selector) => until(() => inView(selector), `${selector} is in view`);
  return { ...controls, page, frame, inView, comesIntoView };
}

test("what takes the keyboard is scrolled into view, down and up", async (t) => {
  const picker = await openInDialog(t, 220);
  await picker.button("Limit to…").click();
  await picker.comesIntoView("#finder");
  await picker.search.focus();
  await picker.comesIntoView(".catalog");
  assert.equal(await picker.inView("#all"), false);
  while (!(await picker.frame.locator("#all:focus").count())) await picker.page.keyboard.press("Shift+Tab");
  await picker.comesIntoView("#all");
});

test("the wheel over a long list brings the grant's sentence into view", async (t) => {
  const picker = await openInDialog(t, 100);
  await picker.rows.first().hover();
  assert.equal(await picker.inView("#summary"), false);
  await picker.page.mouse.wheel(0, 400);
  await picker.comesIntoView("#summary");
});

test("asking to choose tools brings the list into view", async (t) => {
  const picker = await openInDialog(t, 220);
  await picker.check("Chosen tools");
  await picker.comesIntoView(".catalog");
});
