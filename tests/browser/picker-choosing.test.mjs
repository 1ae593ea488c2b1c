// What a person sees and clicks is what they get: retries, clicks, names, searches, Clear and limits.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launchBrowser, screenshot } from "../../harness/index.mjs";
import { openOnAllTools, openPicker } from "../support/browser.mjs";
import { rigForFile, rigForTest, serve } from "../support/fixtures.mjs";
import { CODE_HOST, tool } from "../support/picker-catalog.mjs";

const rig = await rigForFile();
const browser = await launchBrowser();
after(() => browser.close());

const open = (t, tools, options) => openOnAllTools(t, tools, { browser, rig, ...options });

const string = { type: "string" };
const named = (names) => names.map((name) => tool(name, "Changes something.", false));
const toolsIn = (url) => new URLSearchParams(new URL(url).hash.slice(1)).getAll("tool");

test("Try again asks a server that listed no tools", async (t) => {
  const server = await serve(t, { tools: [] });
  const picker = await openPicker(t, { browser, rig, account: await rig.connect(server.url) });
  await picker.shows("This server has no tools to grant.");
  server.options.tools = CODE_HOST;
  await picker.button("Try again").click();
  await picker.row("get_me").waitFor();
});

test("Try again asks a portal whose server was off, or that had none", async (t) => {
  const server = await serve(t, { portal: {} });
  const vars = { MCP_PORTAL_URL: server.url, MCP_PORTAL_AUTH: "none" };
  const portal = await rigForTest(t, { worker: "portal", vars });
  const picker = await openPicker(t, { browser, rig: portal, account: await portal.connect() });
  await picker.shows("This portal offers you no servers.");

  const off = { result: { content: [], structuredContent: [{ id: "code", name: "code", enabled: false }] } };
  server.options.override = ({ rpc }) => (rpc?.params?.name === "portal_list_servers" ? off : undefined);
  await picker.button("Try again").click();
  await picker.shows("This server is turned off in the portal");

  Object.assign(server.options, { portal: { code: CODE_HOST }, override: undefined });
  await picker.button("Try again").click();
  await picker.row("code_get_me").waitFor();
  assert.doesNotMatch(await picker.text("server"), /turned off/);
});

test("under All tools, a click or a key on a row chooses that tool, and the row holds still", async (t) => {
  const searched = await open(t, CODE_HOST);
  await searched.find("delete_branch");
  await searched.row("delete_branch").click();
  assert.deepEqual(toolsIn((await searched.grant()).url), ["delete_branch"]);

  const picker = await open(t, CODE_HOST);
  for (const key of ["ArrowDown", "ArrowDown", "Space"]) await picker.frame.getByRole("grid").press(key);
  assert.deepEqual(toolsIn((await picker.grant()).url), ["create_issue"]);
  assert.match(await picker.rows.nth(2).textContent(), /^create_issue/);
});

test("at 400 px, long names that start alike are shown whole", async (t) => {
  const endings = ["", "_branch", "_title", "_draft_state", "_review_comment_of_a_pending_review"];
  const picker = await open(t, named(endings.map((end) => `update_pull_request${end}`)), { width: 400 });
  await picker.check("Chosen tools");
  await picker.find("update_pull_request");
  const isWhole = await picker.rows
    .locator(".name")
    .evaluateAll((names) =>
      names.map((name) => name.scrollWidth <= name.clientWidth && name.scrollHeight <= name.clientHeight + 1),
    );
  assert.deepEqual(
    isWhole,
    endings.map(() => true),
  );
  await picker.assertAccessible();
  await screenshot(picker.page, "picker-long-names");
});

test("an exact name is found first, however it is typed", async (t) => {
  const others = ["send-shared-mailbox-mail", "send-draft-mail", "forward-mail"];
  const tools = others.map((name) => tool(name, "Send mail. Like send-mail, it sends a mail.", false));
  const picker = await open(t, [...tools, ...named(["send-mail"])]);
  for (const query of ["send-mail", " Send-Mail ", "sendMail", "send mail"]) {
    await picker.find(query);
    assert.equal(await picker.rows.first().locator(".name code").textContent(), "send-mail", query);
  }
});

test("Clear unticks only the search's matches, and can be undone", async (t) => {
  const picker = await open(t, CODE_HOST);
  await picker.check("Chosen tools");
  await picker.button("Select all reads").click();
  await picker.find("issue");
  await picker.button("Clear these").click();
  assert.deepEqual(toolsIn((await picker.grant()).url), ["search_code", "get_me"]);
  await picker.button("Undo").click();
  assert.equal(toolsIn((await picker.grant()).url).length, 4);
});

test("a value that no tool would take is refused as it is typed", async (t) => {
  const state = (...values) => ({ ...string, enum: values });
  const picker = await open(t, [
    tool("list_issues", "", true, { state: state("open", "closed"), page: { type: "integer", minimum: 1 } }),
    tool("list_pulls", "", true, { state: state("open", "merged") }),
  ]);
  await picker.limit("state", "opne");
  assert.match(
    await picker.text("summary"),
    /^No granted tool takes "opne" .*state: expected "open" or "closed"/,
  );
  await picker.ready(false);
  await picker.assertAccessible();
  await screenshot(picker.page, "picker-refused-value");

  const field = picker.frame.getByLabel("Value for state");
  await field.fill("x".repeat(300));
  await picker.shows("A value for state can have at most 256 characters.");
  await picker.ready(false);
  await field.fill("merged");
  await picker.shows("A value of a limit is not allowed by list_issues.");
  await picker.ready();

  await field.fill("open");
  await picker.limit("page", "0");
  assert.match(await picker.text("summary"), /^No granted tool takes "0" .*page: expected/);
});

test("a suggested limit keeps as many tools as it promises", async (t) => {
  const paged = ["one", "two"].map((name) => tool(name, "", true, {}, { cursor: string }));
  async function follow(argument, prepare) {
    const picker = await open(t, [...CODE_HOST, ...paged]);
    await prepare?.(picker);
    await picker.button("Limit to…").click();
    await picker.frame.getByPlaceholder("Find an argument").fill(argument);
    const chip = picker.button(new RegExp(`^${argument} `));
    const promise = await chip.textContent();
    await chip.click();
    await picker.frame.getByLabel(`Value for ${argument}`).fill("x");
    await picker.settled();
    return [promise, await picker.text("tally")];
  }
  const tickReads = async (picker) => {
    await picker.check("Chosen tools");
    await picker.button("Select all reads").click();
  };
  assert.deepEqual(await follow("repo"), ["repo 4 tools", "4 of 8 granted"]);
  assert.deepEqual(await follow("repo", (picker) => picker.check("Read only")), [
    "repo 2 tools",
    "2 of 8 granted",
  ]);
  assert.deepEqual(await follow("repo", (picker) => picker.limit("title", "x")), [
    "repo 1 tool",
    "1 of 8 granted",
  ]);
  assert.deepEqual(await follow("cursor"), ["cursor only for chosen tools", "0 of 8 granted"]);
  assert.deepEqual(await follow("cursor", tickReads), ["cursor 2 tools", "2 of 8 granted"]);
});
