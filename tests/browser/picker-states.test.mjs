// The picker with slow, empty, broken, hostile and huge servers, by keyboard, and under axe.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { launchBrowser, sampleTools, screenshot, start } from "../../harness/index.mjs";
import { answer, rigForTest, serve } from "../support/fixtures.mjs";
import { CODE_HOST, tool } from "../support/picker-catalog.mjs";
import { openPicker, THEMES } from "../support/browser.mjs";

let browser, rig;
before(async () => {
  browser = await launchBrowser();
  rig = await start({ worker: "mcp" });
});
after(() => Promise.all([browser.close(), rig?.stop()]));

async function connected(t, options) {
  const server = await serve(t, options);
  return { browser, rig, server, account: await rig.connect(server.url) };
}

async function connectedPortal(t, options) {
  const server = await serve(t, options);
  const portal = await rigForTest(t, {
    worker: "portal",
    vars: { MCP_PORTAL_URL: server.url, MCP_PORTAL_AUTH: "none" },
  });
  return { browser, rig: portal, server, account: await portal.connect() };
}

function sentenceInView() {
  const { top, bottom } = document.querySelector("#summary").getBoundingClientRect();
  return top > 0 && bottom <= innerHeight;
}

test("nothing can be granted while the tools load", async (t) => {
  const setup = await connected(t);
  const { promise, resolve } = Promise.withResolvers();
  answer(setup.server, "tools/list", () => promise);
  const picker = await openPicker(t, setup);
  await picker.shows("Loading tools…");
  await assert.rejects(picker.collect(), /Nothing has been chosen/);
  resolve();
  await picker.check("All tools");
  assert.equal((await picker.grant()).url, setup.server.url);
});

test("a failed listing shows its cause and can be tried again", async (t) => {
  const setup = await connected(t);
  answer(setup.server, "tools/list", { error: { code: -32603, message: "The index is rebuilding" } });
  const picker = await openPicker(t, { ...setup, theme: "dark" });
  await picker.shows("The index is rebuilding");
  await picker.assertAccessible();
  await assert.rejects(picker.collect(), /Nothing has been chosen/);
  setup.server.options.override = undefined;
  await picker.button("Try again").click();
  await picker.check("All tools");
  await picker.ready();
});

test("a server without tools, and a search without matches, say so", async (t) => {
  const empty = await openPicker(t, await connected(t, { tools: [] }));
  await empty.shows("This server has no tools to grant.");
  await assert.rejects(empty.collect(), /Nothing has been chosen/);

  const picker = await openPicker(t, await connected(t));
  await picker.find("zebra");
  await picker.shows("No tool matches that search.");
});

test("a listing that hit a limit is said to be incomplete", async (t) => {
  const picker = await openPicker(t, await connected(t, { tools: sampleTools(60), pageSize: 1 }));
  await picker.shows("some tools are missing here");
});

test("a portal's lone server is chosen already", async (t) => {
  const setup = await connectedPortal(t, { portal: { code: CODE_HOST } });
  const picker = await openPicker(t, setup);
  await picker.check("All tools");
  assert.equal((await picker.grant()).url, `${setup.server.url}#server=code`);
});

test("a portal in Code Mode is explained", async (t) => {
  const tools = ["portal_codemode_search", "portal_codemode_execute"].map((name) =>
    tool(name, "Runs code.", false),
  );
  const picker = await openPicker(t, await connectedPortal(t, { tools }));
  await picker.shows("Code Mode");
  await assert.rejects(picker.collect(), /Nothing has been chosen/);
});

test("a server's text stays text", async (t) => {
  const markup = `<img src=x onerror="document.title='taken'"></script><a href="/">link</a>`;
  const tools = [
    { ...tool(markup, markup, true, { [markup]: { type: "string" } }), title: markup },
    tool("read\u202Eetirw", `\u202E${"wide".repeat(900)}`, false),
  ];
  const picker = await openPicker(t, await connected(t, { name: markup, tools }));
  await picker.check("Chosen tools");
  await picker.button("Limit to…").click();
  await picker.button(markup).click();
  await picker.page.keyboard.type("<a>");
  await picker.settled();
  await picker.rows.first().click();

  assert.ok((await picker.rows.first().textContent()).startsWith(markup));
  assert.ok((await picker.text("summary")).endsWith(`It always sends ${markup} as "<a>".`));
  assert.match(await picker.rows.last().textContent(), /^read\\u\{202e\}etirw/);
  assert.doesNotMatch(await picker.text("picker"), /\u202E/);
  assert.equal(await picker.frame.locator("img, a").count(), 0);
  assert.equal(
    await picker.frame.locator("#picker").evaluate((node) => node.scrollWidth - node.clientWidth),
    0,
  );
  const { binding } = await picker.grant();
  assert.equal((await rig.call(binding, markup)).status, "ok");
});

test("any of 5,000 tools can be chosen, up to the cap of 200, from a few drawn rows", async (t) => {
  const picker = await openPicker(t, await connected(t, { tools: sampleTools(5000), pageSize: 500 }));
  await picker.check("All tools");
  await picker.shows("Grants all 5,000 tools");
  await picker.check("Chosen tools");
  await picker.frame.getByRole("grid").press("End");
  assert.ok((await picker.rows.count()) < 30);
  await picker.rows.last().click();
  const last = await picker.rows.last().locator(".name code").textContent();

  await picker.button("Select all reads").click();
  await picker.shows("A grant can name at most 200 tools");
  await picker.find("update record 4997");
  await picker.rows.first().click();
  assert.equal(await picker.rows.first().getAttribute("aria-selected"), "false");

  const { url, binding } = await picker.grant();
  const names = new URLSearchParams(new URL(url).hash.slice(1)).getAll("tool");
  assert.equal(names.length, 200);
  assert.ok(names.includes(last));
  assert.equal((await rig.call(binding, last, { project: "p" })).status, "pending");
  await assert.rejects(rig.call(binding, "update_record_4997", { project: "p" }), /not granted/);
});

test("a limited grant of chosen tools can be made by keyboard alone", async (t) => {
  const picker = await openPicker(t, await connected(t, { tools: CODE_HOST }));
  await picker.rows.first().waitFor();
  const { keyboard } = picker.page;
  const press = async (...keys) => {
    for (const key of keys) await keyboard.press(key);
  };
  await press("Tab");
  await picker.frame.locator("#replace:focus").waitFor();
  await press("Tab");
  await picker.frame.locator("#all:focus").waitFor();
  await press("ArrowRight", "Tab", "Tab", "Space", "Tab", "Enter");
  await keyboard.type("repo\nsite");
  await press("Tab", "Tab");
  await keyboard.type("create");
  await picker.settled();
  await press("ArrowDown", "Space");

  const active = await picker.frame.locator("#tools:focus").getAttribute("aria-activedescendant");
  assert.match(await picker.text(active), /^create_issue/);
  const scope = new URLSearchParams(new URL((await picker.grant()).url).hash.slice(1));
  assert.deepEqual(
    [scope.getAll("tool"), scope.get("ask"), scope.get("arg.repo")],
    [["create_issue"], "all", "site"],
  );
});

test("in a short window the picker scrolls, since its frame cannot", async (t) => {
  const picker = await openPicker(t, { ...(await connected(t, { tools: CODE_HOST })), height: 420 });
  await picker.rows.first().waitFor();
  assert.ok(await picker.frame.evaluate(sentenceInView));
  await picker.frame.getByText("Read only").hover();
  await picker.page.mouse.wheel(0, 1000);
  await picker.frame.waitForFunction(() => document.querySelector("#picker").scrollTop > 0);
  assert.ok(await picker.frame.evaluate(sentenceInView));
});

for (const theme of THEMES) {
  test(`axe finds nothing in the ${theme} theme`, async (t) => {
    const picker = await openPicker(t, {
      ...(await connected(t, { name: "Code host", tools: CODE_HOST })),
      theme,
    });
    const inspect = async (state) => {
      await picker.frame.waitForFunction(sentenceInView);
      await picker.assertAccessible();
      const clip = await picker.page.locator("#dialog").boundingBox();
      await screenshot(picker.page, `picker-${state}-${theme}`, { clip, fullPage: false });
    };
    await picker.rows.first().waitFor();
    await inspect("unchosen");
    await picker.check("All tools");
    await inspect("all");
    await picker.limit("owner", "acme");
    await picker.limit("repo", "site");
    await inspect("limited");
    await picker.check("Chosen tools");
    for (const name of ["list_issues", "search_code", "get_me"]) await picker.row(name).click();
    await picker.button("Limit to…").click();
    await inspect("warnings");
  });
}
