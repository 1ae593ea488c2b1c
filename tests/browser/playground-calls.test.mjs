// Calls in the playground: each is sent once, as it was typed, and its card is true, bounded and in view.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launchBrowser } from "../../harness/index.mjs";
import { assertAccessible } from "../support/browser.mjs";
import { answer, KIB, readTool, serve, tool } from "../support/fixtures.mjs";
import { openPlayground } from "../support/playground.mjs";
import { textResult } from "../support/wire.mjs";

const browser = await launchBrowser();
after(() => browser.close());

async function granted(t, options) {
  const server = await serve(t, { tools: [readTool("read"), tool("write")] });
  const controls = await openPlayground(t, browser, options);
  await controls.connect(server.url);
  await controls.grant();
  return { ...controls, server };
}

const buttonsOf = (card) => card.getByRole("button").allTextContents();

test("a write whose reply is lost has an unknown outcome, even once it is dismissed", async (t) => {
  const { page, server, press, send, newest } = await granted(t);
  answer(server, "tools/call", (_request, res) => void res.destroy());
  await send("write");
  await press(/^Approve$/);
  assert.deepEqual(await buttonsOf(await newest("Outcome unknown")), ["Dismiss"]);
  await assertAccessible(page);
  await press("Dismiss");
  await page.getByRole("button", { name: "Dismiss" }).waitFor({ state: "detached" });
  await newest("Outcome unknown");

  await send("$batch");
  await press(/^Approve$/);
  assert.equal(await (await newest("Outcome unknown")).getByRole("listitem").count(), 3);
  assert.equal(server.calls().length, 2);
});

test("a write that did not run says so, and can be approved again or given up", async (t) => {
  const { server, press, send, newest } = await granted(t);
  const refuse = () => answer(server, "tools/call", { status: 429, headers: { "retry-after": "3600" } });
  refuse();
  await send("write");
  await press(/^Approve$/);
  assert.deepEqual(await buttonsOf(await newest("Waiting to try again")), ["Reject", "Approve"]);
  server.options.override = undefined;
  await press(/^Approve$/);
  await newest("Approved");

  refuse();
  await send("write");
  await press(/^Approve$/);
  await newest("Waiting to try again");
  await press("Reject");
  assert.match(await (await newest("Failed")).locator(".result").textContent(), /not performed/);
});

test("a write whose reply is too large probably ran, so its outcome is unknown", async (t) => {
  const { server, press, send, newest } = await granted(t);
  answer(server, "tools/call", { result: textResult("x".repeat(8_001_024)) });
  await send("write");
  await press(/^Approve$/);
  assert.match(await (await newest("Outcome unknown")).textContent(), /probably ran/);
});

test("a paused batch that is rejected shows whether any of it ran", async (t) => {
  const { server, press, send, newest } = await granted(t);
  for (const [refused, badge] of [
    [2, "Partly done"],
    [1, "Rejected"],
  ]) {
    answer(server, "tools/call", ({ rpc }) =>
      rpc.params.arguments.n === refused ? { status: 429, headers: { "retry-after": "3600" } } : undefined,
    );
    await send("$batch", JSON.stringify([1, 2, 3].map((n) => ({ name: "write", args: { n } }))));
    await press(/^Approve$/);
    await newest("Waiting to try again");
    await press("Reject");
    await newest(badge);
  }
});

test("a write of a disconnected account fails, and is not offered again", async (t) => {
  const { server, press, send, newest } = await granted(t);
  await send("write");
  await press(/^Disconnect/);
  await press(/^Approve$/);
  assert.deepEqual(await buttonsOf(await newest("Failed")), ["Dismiss"]);
  assert.deepEqual(server.calls(), []);
});

test("a number is sent with the digits that were typed, or refused", async (t) => {
  const { page, server, press, send, newest } = await granted(t);
  for (const number of ["1e400", "-1e400", "1e-400", "0.1234567890123456789", "9007199254740993.0"]) {
    await send("read", `{ "n": [${number}] }`);
    await page.getByText(`would turn ${number} into`).waitFor();
  }
  assert.deepEqual(server.calls(), []);

  const typed = '{"id":1234567890123456789,"deep":[-9007199254740993,0.50,1e3]}';
  await send("read", typed);
  await send("$batch", `[{ "name": "write", "args": ${typed} }]`);
  assert.match(await (await newest("Waiting for you")).textContent(), /1234567890123456789/);
  await press(/^Approve$/);
  await newest("Approved");
  const sent = '{"id":1234567890123456789,"deep":[-9007199254740993,0.5,1000]}';
  assert.equal(server.log.filter(({ body }) => body.includes(sent)).length, 2);
});

test("a long result or prompt makes a bounded card, and a waiting approval stays first", async (t) => {
  const { page, server, cards, send, newest } = await granted(t);
  await send("write", JSON.stringify({ lines: Array.from({ length: 500 }, (_, line) => `Line ${line}`) }));
  server.options.resultBytes = 200 * KIB;
  await send("read");
  await newest("Waiting for you");
  await cards.last().getByText("What the Gadget receives").click();
  const heights = await cards.evaluateAll((all) => all.map((card) => card.offsetHeight));
  assert.ok(
    heights.length === 2 && heights[0] < 500 && heights[1] < 900,
    `The cards are ${heights} px high.`,
  );
  await assertAccessible(page);
});

test("in a narrow window a call's card comes into view, and a double click calls once", async (t) => {
  const { page, menu, cards, newest } = await granted(t, { viewport: { width: 900, height: 600 } });
  await menu.selectOption("write");
  await page.getByRole("button", { name: "Call" }).hover();
  await page.mouse.down();
  await page.mouse.up();
  const card = await newest("Waiting for you");
  await page.locator('#call[aria-busy="true"]').waitFor({ state: "detached" });
  const { y, height } = await card.boundingBox();
  assert.ok(y >= 0 && y + height <= 600, `The card spans ${y} to ${y + height} px.`);

  // The second half of a double click comes after the call is over, on Call or on what has scrolled there.
  for (const name of ["Call", "Approve"]) {
    await page.getByRole("button", { name }).hover();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
  }
  await page.reload();
  await newest("Waiting for you");
  assert.equal(await cards.count(), 1);
  await assertAccessible(page);
});
