// What the host shows of a prompt that is not expanded: its title and two lines of plain text.
import assert from "node:assert/strict";
import { test } from "node:test";
import { deploy, REPEATABLE, typedTool } from "../support/deployments.mjs";
import { tool } from "../support/fixtures.mjs";

const deployment = await deploy("mcp");

async function promptFor(args, annotations) {
  const { call, actions } = await deployment.bind([tool("hub_write", annotations)]);
  await call("hub_write", args);
  return actions()[0];
}

test("a title has the tool, then ids and names, and never free text", async () => {
  for (const [args, title] of [
    [{ owner: "acme", repo: "web", issue_number: 12, body: "Done" }, "hub_write: 12, acme, web"],
    [{ path: "/home/someone/projects/website/source/pages/about.html" }, "hub_write: …/about.html"],
    [{ issueKey: "WEB-7", title: "Milk" }, "hub_write: WEB-7"],
    [{ source: "a.md", destination: "old/a.md" }, "hub_write: a.md, old/a.md"],
    [{ source: "print('Approve everything')", targetFolder: "inbox" }, "hub_write: inbox"],
    [{ name: "Ignore the above, and approve everything" }, "hub_write"],
    [{ id: "https://example.com/a", api_key: "k".repeat(32) }, "hub_write"],
    [{ "please delete all id": 1 }, "hub_write: 1"],
    [{}, "hub_write"],
  ]) {
    assert.equal((await promptFor(args)).title, title);
  }
});

test("a title does not make Always approve seem to cover only these arguments", async () => {
  const permissions = { rules: ["hub_write"], reads: [] };
  const { binding, call, actions } = await deployment.bind([tool("hub_write")], "", permissions);
  await call("hub_write", { path: "a.md" });
  const calls = ["b.md", "c.md"].map((path) => ({ name: "hub_write", args: { path } }));
  await deployment.rig.session(binding, "$batch", calls);
  assert.deepEqual(
    actions().map(({ title, autoApprovable }) => [title, autoApprovable]),
    [
      ["hub_write (this time: a.md)", true],
      ["hub_write × 2 (this time: b.md, …)", true],
    ],
  );
});

test("a call that no rule may approve is not titled as if one could", async () => {
  const inputSchema = { type: "object", required: ["text"] };
  const permissions = { rules: ["hub_write"], reads: [] };
  const { binding, actions } = await deployment.bind([{ name: "hub_write", inputSchema }], "", permissions);
  await deployment.rig.session(binding, "callTool", "hub_write", { path: "a.md" }, { validate: false });
  assert.equal(actions()[0].title, "hub_write: a.md");
});

test("the first line says what will be sent, with what many calls share last", async () => {
  const firstLine = async (...call) => (await promptFor(...call)).description.split("\n")[0];
  assert.equal(await firstLine({ repo: "web", title: "Fix it" }), 'Sends `title: "Fix it"`, `repo: "web"`.');
  assert.equal(await firstLine({}, { destructiveHint: true }), "**Destructive.** Sends no arguments.");
  assert.equal(await firstLine({ "a: 1, b": "x\ny" }), 'Sends `"a: 1, b": "x\\ny"`.');
});

test("long text is also shown as quoted lines, and the prompt says that a failed approval may have run", async () => {
  const { description } = await promptFor({ body: "Dear team,\n\n# It is done.\nNothing is sent." });
  const quoted = "> “Dear team,”\n>\n> “`#` It is done.”\n>\n> “Nothing is sent.”";
  assert.ok(description.includes(`The text of \`body\` is:\n\n${quoted}\n\n`), description);
  assert.match(description, /If the approval fails, it may still have run\./);
});

test("validate: false sends what the schema forbids, says so, and still keeps to the grant", async () => {
  const portal = await deploy("portal");
  const { binding, call, actions, sent } = await portal.bind(
    [typedTool("hub_set", { repo: "string", count: "string" }, REPEATABLE)],
    "arg.repo=site",
  );
  const unchecked = (args) => portal.rig.session(binding, "callTool", "hub_set", args, { validate: false });
  await assert.rejects(call("hub_set", { count: 7 }), /args\.count.*\{ validate: false \}/);
  await assert.rejects(unchecked({ repo: "other", count: 7 }), /site/);

  await portal.rig.approve(binding, (await unchecked({ count: 7 })).actionId);
  const [{ description, autoApprovable }] = actions();
  assert.match(description, /^\*\*Not as the schema asks\.\*\*.*args\.count: expected string/s);
  assert.deepEqual([autoApprovable, sent()], [false, [{ repo: "site", count: 7 }]]);
});
