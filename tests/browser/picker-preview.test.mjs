// The picker's previews come from the Worker: they agree with the binding, and are never stale or too many.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launchBrowser } from "../../harness/index.mjs";
import { rigForFile, serve } from "../support/fixtures.mjs";
import { CODE_HOST, tool } from "../support/picker-catalog.mjs";
import { openPicker } from "../support/browser.mjs";

const rig = await rigForFile();
const browser = await launchBrowser();
after(() => browser.close());

async function open(t, tools, beforeCall) {
  const server = await serve(t, { tools });
  const account = await rig.connect(server.url);
  const picker = await openPicker(t, { browser, rig, account, beforeCall });
  await picker.check("All tools");
  await picker.ready();
  return { ...picker, server };
}

const namesOf = (tools) => tools.map(({ name }) => name);
const shownNames = (picker) => picker.rows.locator(".name code").allTextContents();

test("a limit on a tool's hundredth argument is previewed as it is enforced", async (t) => {
  const string = { type: "string" };
  const many = Object.fromEntries(Array.from({ length: 99 }, (_, number) => [`field${number}`, string]));
  const picker = await open(t, [...CODE_HOST, tool("wide", "Takes a lot.", true, { ...many, repo: string })]);
  await picker.limit("repo", "site");
  assert.match(await picker.row("wide").textContent(), /Runs without asking/);
  const previewed = await picker.frame.locator(".tool:not(.excluded) .name code").allTextContents();
  assert.deepEqual(namesOf(await rig.session((await picker.grant()).binding, "listTools")), previewed);
});

test("the picker's search finds what a Gadget's does, in the same order", async (t) => {
  const picker = await open(t, CODE_HOST);
  const { binding } = await picker.grant();
  for (const search of ["issue", "repository", "get.me"]) {
    await picker.find(search);
    const found = namesOf(await rig.session(binding, "listTools", { search }));
    assert.notDeepEqual(found, []);
    assert.deepEqual(await shownNames(picker), found);
  }
});

test("while a preview is awaited, the last one is neither shown nor handed over", async (t) => {
  const gate = Promise.withResolvers();
  let isHeld = false;
  const picker = await open(t, CODE_HOST, () => isHeld && gate.promise);
  isHeld = true;
  await picker.frame.getByLabel("Read only").check();
  await picker.frame.getByLabel("Ask before every call").check();
  await picker.ready(false);
  await assert.rejects(picker.collect(), /Nothing has been chosen/);
  assert.equal(await picker.frame.locator("#summary:visible, #tally:visible, .badge:visible").count(), 0);

  gate.resolve();
  await picker.ready();
  assert.match(await picker.text("summary"), /4 read-only tools.*every call needs approval/);
});

test("a failed preview grants nothing, and can be tried again", async (t) => {
  let isDown = false;
  const picker = await open(t, CODE_HOST, () => isDown && Promise.reject(new Error("The line is down")));
  isDown = true;
  await picker.check("Read only");
  await picker.shows("The line is down");
  await assert.rejects(picker.collect(), /Nothing has been chosen/);
  isDown = false;
  await picker.button("Try again").click();
  assert.match((await picker.grant()).url, /access=read/);
});

test("a listing that changes while the picker is open replaces the one shown", async (t) => {
  const picker = await open(t, CODE_HOST);
  // The new binding uses up the account's listing, so the next preview lists again.
  await rig.describe((await picker.grant()).binding);
  picker.server.options.tools = CODE_HOST.slice(1, 3);
  await picker.check("Read only");
  assert.deepEqual(await shownNames(picker), ["get_issue", "create_issue"]);
  assert.match(await picker.row("create_issue").textContent(), /Left out/);
});

test("ticks ask the Worker nothing, and typing asks at most 20 times and then 90 a minute", async (t) => {
  const started = performance.now();
  const picker = await open(t, CODE_HOST);
  await picker.check("Chosen tools");
  const asked = picker.uiCalls.length;
  await picker.row("get_me").click();
  await picker.ready();
  assert.equal(picker.uiCalls.length, asked);

  await picker.search.pressSequentially("get ".repeat(35) + "issue", { delay: 30 });
  await picker.settled();
  assert.equal((await shownNames(picker))[0], "get_issue");
  const allowed = 20 + (90 * (performance.now() - started)) / 60_000;
  assert.ok(picker.uiCalls.length <= allowed, `${picker.uiCalls.length} calls, of ${allowed} allowed`);
});
