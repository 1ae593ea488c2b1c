// Giving permissions in the picker: one tool at a time, in bulk, and where the server says nothing of its tools.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launchBrowser, screenshot } from "../../harness/index.mjs";
import { openOnAllTools, THEMES } from "../support/browser.mjs";
import { rigForFile, rigForTest } from "../support/fixtures.mjs";
import { CODE_HOST, tool } from "../support/picker-catalog.mjs";

const rig = await rigForFile();
const browser = await launchBrowser();
after(() => browser.close());

const open = (t, tools, options) => openOnAllTools(t, tools, { browser, rig, ...options });

const bare = (name, description) => ({ name, description, inputSchema: { type: "object" } });
const DATABASE = [
  bare("read_query", "Run a SELECT query."),
  bare("write_query", "Run an INSERT, UPDATE or DELETE query."),
  bare("list_tables", "List the tables."),
  bare("list_views", "List the views."),
];
const DESTRUCTIVE = { readOnlyHint: false, destructiveHint: true };
const destructive = (name) => (listed) =>
  listed.name === name ? { ...listed, annotations: DESTRUCTIVE } : listed;
const RISKY = [...CODE_HOST.map(destructive("delete_branch")), tool("close_issue", "Close an issue.", false)];

const ruleLabels = async (binding) =>
  (await rig.gatekeeper(binding, "getAutoApprovableActions")).map(({ label }) => label);

test("a server without annotations is explained, and its reads can be found and marked", async (t) => {
  const picker = await open(t, DATABASE);
  await picker.shows("This server does not say which of its tools only read, so every call asks first.");
  assert.equal(await picker.button("They only read").count(), 0);
  await picker.permit("read_query", "read");
  await picker.find("list");
  await picker.button("They only read").click();
  await picker.check("Read only");
  const tools = await rig.session((await picker.grant()).binding, "listTools");
  assert.deepEqual(
    tools.map(({ name, mode, classifiedBy }) => [name, mode, classifiedBy]),
    ["read_query", "list_tables", "list_views"].map((name) => [name, "read", "user"]),
  );
  assert.equal(await (await open(t, CODE_HOST)).text("unannotated"), "");
});

test("a bulk choice leaves out destructive tools, which can be permitted singly under a warning", async (t) => {
  const picker = await open(t, RISKY);
  assert.match(await picker.row("delete_branch").textContent(), /Destructive/);
  await picker.button("Allow “Always approve”").click();
  await picker.shows("except 1 called destructive");
  assert.deepEqual(await ruleLabels((await picker.grant()).binding), ["create_issue", "close_issue"]);

  await picker.permit("delete_branch", "rule");
  assert.match(await picker.text("summary"), /The server calls delete_branch destructive\.$/);
  assert.equal((await ruleLabels((await picker.grant()).binding)).length, 3);
  await picker.button("Ask each time").click();
  assert.equal((await picker.grant()).url, picker.server.url);
});

test("a permission that the grant makes moot is neither said nor handed over", async (t) => {
  const picker = await open(t, RISKY);
  await picker.permit("create_issue", "rule");
  await picker.permit("close_issue", "read");
  await picker.check("Ask before every call");
  assert.match(await picker.text("summary"), /every call needs approval\.$/);
  assert.equal(await picker.rows.getByRole("combobox").count(), 0);
  assert.doesNotMatch((await picker.grant()).url, /permit=/);
});

test("a permission can be given by keyboard, and ticks its tool", async (t) => {
  const picker = await open(t, RISKY);
  await picker.check("Chosen tools");
  await picker.find("create_issue");
  for (const key of ["ArrowDown", "Tab", "ArrowDown"]) await picker.page.keyboard.press(key);
  assert.equal(await picker.frame.locator("select:focus").inputValue(), "rule");
  const { url, binding } = await picker.grant();
  assert.match(url, /#tool=create_issue&permit=/);
  assert.deepEqual(await ruleLabels(binding), ["create_issue"]);
});

test("a tool that turns destructive before the hand-over fails it, and loses its permission", async (t) => {
  const picker = await open(t, CODE_HOST);
  await picker.permit("create_issue", "rule");
  picker.server.options.tools = CODE_HOST.map(destructive("create_issue"));
  await rig.configurator(picker.account, "listAgain");
  await assert.rejects(picker.collect(), /have just changed/);
  await picker.settled();
  assert.match(await picker.row("create_issue").textContent(), /Destructive/);
  assert.equal((await picker.grant()).url, picker.server.url);
});

test("with permissions turned off, the badges are not controls", async (t) => {
  const picker = await open(t, DATABASE, {
    rig: await rigForTest(t, { vars: { MCP_USER_PERMISSIONS: "false" } }),
  });
  await picker.shows("An administrator has turned off the permissions");
  assert.equal(await picker.frame.locator(".tool select, #permit-all:visible").count(), 0);
});

for (const theme of THEMES) {
  for (const width of [760, 400]) {
    test(`axe finds nothing among permissions, ${theme} at ${width} px`, async (t) => {
      const inspect = async (picker, state) => {
        await picker.assertAccessible();
        const clip = await picker.page.locator("#dialog").boundingBox();
        await screenshot(picker.page, `picker-${state}-${theme}-${width}`, { clip, fullPage: false });
      };
      const risky = await open(t, RISKY, { theme, width });
      await risky.button("Allow “Always approve”").click();
      await risky.permit("delete_branch", "rule");
      await inspect(risky, "permissions");
      const database = await open(t, DATABASE, { theme, width });
      await database.permit("read_query", "read");
      await inspect(database, "unannotated");
    });
  }
}
