import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, before, test } from "node:test";
import { launchBrowser, ROOT, screenshot, spawnEverything, startServer } from "../../harness/index.mjs";
import { startPlayground } from "../../playground/server.mjs";
import { assertAccessible, newPage, pageScript, THEMES } from "../support/browser.mjs";
import { answer, serve } from "../support/fixtures.mjs";
import { openPlayground } from "../support/playground.mjs";

let browser;
before(async () => (browser = await launchBrowser()));
after(() => browser.close());

const open = (t, options) => openPlayground(t, browser, options);

for (const theme of THEMES) {
  test(`a read runs and a write waits for approval, in the ${theme} theme`, async (t) => {
    const { page, press, picker, grant, send, newest, received } = await open(t, { colorScheme: theme });
    await press("To-do sample");
    await picker.check("All tools");
    await picker.shows("Grants all 6 tools of To-do list");
    await assertAccessible(page);
    await screenshot(page, `playground-picker-${theme}`, { fullPage: false });
    await grant();
    assert.match(await page.locator("#types").textContent(), /addTodo\(/);

    await send("list_todos");
    assert.match(
      await (await newest("Ran without asking")).locator(".result").textContent(),
      /Approve a write/,
    );

    await send("add_todo");
    const prompt = await newest("Waiting for you");
    assert.match(await prompt.locator(".markdown").textContent(), /Buy oat milk/);
    assert.equal(await page.getByRole("button", { name: "Always approve" }).count(), 0);
    assert.deepEqual(await received(), ["list_todos {}"]);
    await assertAccessible(page);
    await screenshot(page, `playground-prompt-${theme}`);

    await page.getByRole("button", { name: "Approve" }).dblclick();
    assert.match(await (await newest("Approved")).locator(".result").textContent(), /Added 3.*Buy oat milk/);
    await send("delete_todo");
    await press("Reject");
    await newest("Rejected");
    assert.deepEqual(await received(), ['add_todo {"title":"Buy oat milk"}', "list_todos {}"]);
  });
}

test("the sample portal grants one server within a limit, and the grant survives a reload", async (t) => {
  const { page, press, picker, grant, send, newest, received } = await open(t);
  await press("Sample portal");
  await picker.chooseServer("tracker");
  await picker.check("All tools");
  await picker.limit("repo", "site");
  await grant();
  await page.reload();

  await send("tracker_list_issues", '{ "owner": "acme", "repo": "billing" }');
  await page.locator("#call-problem", { hasText: "repo" }).waitFor();
  await send("tracker_list_issues", "{ owner }");
  await page.getByText("The arguments are not JSON").waitFor();
  assert.equal(await page.getByLabel("Arguments").inputValue(), "{ owner }");
  await send("tracker_list_issues", '{ "owner": "acme" }');
  await newest("Ran without asking");
  assert.deepEqual(await received(), ['tracker_list_issues {"owner":"acme","repo":"site"}']);

  await press("Change");
  await picker.shows('It always sends repo as "site".');
});

test("the real server-everything connects through the Worker's page, and its write runs once", async (t) => {
  const server = await spawnEverything();
  t.after(() => server.stop());
  const { page, press, connect, grant, send, newest } = await open(t);
  await connect(server.url);
  await grant();
  assert.match(await page.locator("#types").textContent(), /getSum\(/);

  await send("get-sum", '{ "a": 2, "b": 40 }');
  assert.match(await (await newest("Ran without asking")).locator(".result").textContent(), /42/);

  // This tool flips a switch, so its answers show how often it has run: never on rejection, once on approval.
  await send("toggle-simulated-logging");
  await press("Reject");
  await newest("Rejected");
  for (const answer of [/^Started/, /^Stopped/]) {
    await send("toggle-simulated-logging");
    await press("Approve");
    assert.match(await (await newest("Approved")).locator(".result").textContent(), answer);
  }
});

test("a batch has one prompt, shows its progress, and gives a result for each call", async (t) => {
  const { page, press, connect, grant, send, newest } = await open(t);
  const server = await serve(t);
  const secondCall = Promise.withResolvers();
  const replies = [undefined, secondCall.promise];
  answer(server, "tools/call", () => replies.shift());
  await connect(server.url);
  await grant();
  const calls = ["A", "B", "C"].map((title) => ({ name: "create_item", args: { title } }));
  await send("$batch", JSON.stringify(calls));
  await newest("Waiting for you");
  assert.deepEqual(server.calls(), []);

  await press(/^Approve$/);
  await (await newest("Running")).getByText("1 of 3 done.").waitFor();
  await assertAccessible(page);
  secondCall.resolve({ result: { content: [{ type: "text", text: "No room" }], isError: true } });
  const results = await (await newest("Partly done")).getByRole("listitem").allTextContents();
  assert.match(results.join("|"), /"title":"A".*\|No room\|The batch stopped before this call/);
  assert.equal(server.calls().length, 2);
  await assertAccessible(page);
});

test("Always approve is offered on a permitted tool alone, and its rule waits behind a manual action", async (t) => {
  const { page, press, picker, cards, grant, send, newest, received } = await open(t);
  const always = page.getByRole("button", { name: "Always approve" });
  await press("To-do sample");
  await picker.check("All tools");
  await picker.permit("add_todo", "rule");
  await grant();
  await send("add_todo");
  await newest("Waiting for you");
  assert.deepEqual(await received(), []);
  await assertAccessible(page);
  await always.click();
  await newest("Approved by your rule");
  await send("$batch");
  assert.equal(await (await newest("Approved by your rule")).getByRole("listitem").count(), 3);

  await send("complete_todo");
  await send("add_todo", '{ "title": "Last" }');
  await (await newest("Waiting for you")).getByText("Your rule covers this").waitFor();
  assert.equal(await always.count(), 0);
  assert.equal((await received()).length, 4);
  await assertAccessible(page);
  await cards.nth(1).getByRole("button", { name: "Approve" }).click();
  await newest("Approved by your rule");
  assert.deepEqual((await received()).slice(0, 2), ['add_todo {"title":"Last"}', 'complete_todo {"id":2}']);
});

test("search finds a tool from a sentence, and its picture is shown", async (t) => {
  const { page, press, grant, newest, received } = await open(t);
  await press("To-do sample");
  await grant();
  const search = page.getByRole("searchbox", { name: "Search" });
  await search.fill("zebra");
  await page.getByText("No granted tool matches.").waitFor();
  assert.ok(await page.getByRole("button", { name: "Call" }).isDisabled());
  await search.fill("a picture of my progress");
  await page.locator("#tool-description", { hasText: "Draw a picture" }).waitFor();
  await search.press("Enter");
  await press(/^Call$/);
  const picture = (await newest("Ran without asking")).getByRole("img");
  assert.equal(await picture.evaluate((image) => image.decode().then(() => image.naturalWidth)), 96);
  assert.deepEqual(await received(), ["draw_progress {}"]);
  await assertAccessible(page);
});

test("a prompt is rendered as GitHub-flavoured Markdown, with HTML skipped", async (t) => {
  const page = await newPage(t, browser);
  await page.addScriptTag({ content: await pageScript("markdown.ts", "markdown") });
  const source =
    "**a** ~~b~~ <code><img/src=x onerror=alert(1) [c](javascript:alert(1)) ![d](x)\n\n<div>e</div>";
  const tags = await page.evaluate(
    (text) =>
      [...globalThis.markdown.renderMarkdown(text).querySelectorAll("*")].map((node) => node.localName),
    source,
  );
  assert.deepEqual(tags, ["p", "strong", "del"]);
});

test("nothing is served without the token", async (t) => {
  const { url, stop } = await startPlayground();
  t.after(stop);
  const { origin, pathname } = new URL(url);
  const wrongToken = `/${"A".repeat(pathname.length - 2)}/`;
  for (const path of ["", "page.js", "connect", "api/state", "todo", "portal"]) {
    for (const prefix of ["/", wrongToken]) {
      const response = await fetch(origin + prefix + path, {
        method: "POST",
        body: "[]",
        redirect: "manual",
      });
      assert.equal(response.status, 403, prefix + path);
    }
  }
  const { value } = await (await fetch(`${url}api/state`, { method: "POST", body: "[]" })).json();
  assert.deepEqual(value.accounts, []);
});

test("the command moves off a busy port, prints one address, and leaves nothing behind", async (t) => {
  const other = await startServer();
  const scratch = await mkdtemp(join(tmpdir(), "playground-"));
  const busyPort = new URL(other.url).port;
  const child = spawn(process.execPath, [join(ROOT, "playground/main.mjs")], {
    env: { ...process.env, PORT: busyPort, TMPDIR: scratch },
    stdio: ["ignore", "pipe", "inherit"],
  });
  t.after(async () => {
    child.kill();
    await Promise.all([other.stop(), rm(scratch, { recursive: true, force: true })]);
  });
  let url;
  for await (const line of createInterface(child.stdout)) if ((url = URL.parse(line.trim()))) break;
  assert.equal(url.hostname, "127.0.0.1");
  assert.notEqual(url.port, busyPort);
  const workerPage = (await fetch(`${url}connect`, { redirect: "manual" })).headers.get("location");
  assert.equal((await fetch(workerPage)).status, 200);

  child.kill("SIGINT");
  assert.deepEqual(await once(child, "exit"), [0, null]);
  await assert.rejects(fetch(workerPage), { message: "fetch failed" });
  assert.deepEqual(
    (await readdir(scratch)).filter((name) => name.startsWith("gatekeeper-state")),
    [],
  );
});
