// Each kind of grant is made in each Worker's picker, then tried against the binding that it yields.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { launchBrowser, sampleTools, start, startServer } from "../../harness/index.mjs";
import { CODE_HOST } from "../support/picker-catalog.mjs";
import { openPicker } from "../support/browser.mjs";

const SITE = { owner: "acme", repo: "site" };
let browser;
before(async () => (browser = await launchBrowser()));
after(() => browser.close());

for (const worker of ["mcp", "portal"]) {
  describe(`the picker of the ${worker} Worker`, () => {
    const portal = worker === "portal";
    const wire = (name) => (portal ? `code_${name}` : name);
    let server, rig, account;

    before(async () => {
      server = await startServer(
        portal ? { portal: { code: CODE_HOST, items: sampleTools() } } : { tools: CODE_HOST },
      );
      rig = await start({
        worker,
        vars: portal ? { MCP_PORTAL_URL: server.url, MCP_PORTAL_AUTH: "none" } : {},
      });
      account = await rig.connect(portal ? undefined : server.url);
    });
    after(() => Promise.all([rig?.stop(), server.stop()]));

    async function open(t) {
      const picker = await openPicker(t, { browser, rig, account });
      if (portal) await picker.chooseServer("code");
      await picker.check("All tools");
      await picker.ready();
      return picker;
    }
    const propose = (t, scope) =>
      openPicker(t, {
        browser,
        rig,
        account,
        proposed: `${server.url}#${portal ? "server=code&" : ""}${scope}`,
      });
    const status = async (binding, name, args) => (await rig.call(binding, wire(name), args)).status;

    async function assertGrants(binding, names) {
      const listed = await rig.session(binding, "listTools");
      assert.deepEqual(listed.map(({ name }) => name).toSorted(), names.map(wire).toSorted());
    }
    async function assertRefused(binding, name, args) {
      const before = [server.calls(wire(name)).length, rig.actions.length];
      await assert.rejects(rig.call(binding, wire(name), args), /not granted|grant limits/);
      assert.deepEqual([server.calls(wire(name)).length, rig.actions.length], before);
    }

    test("with no request, nothing is chosen for the person", async (t) => {
      for (const proposed of [undefined, "https://*", ...(portal ? [server.url] : [])]) {
        const picker = await openPicker(t, { browser, rig, account, proposed });
        if (portal) await picker.chooseServer("code");
        await picker.shows("Pick “All tools”, or tick the tools to grant.");
        assert.equal(await picker.frame.getByRole("radio", { checked: true }).count(), 0);
        await picker.ready(false);
        await assert.rejects(picker.collect(), /Nothing has been chosen/);
        await picker.row(wire("get_me")).click();
        await assertGrants((await picker.grant()).binding, ["get_me"]);
      }
    });

    test("a request for every tool opens ready, and one for another address does not", async (t) => {
      const whole = portal ? `${server.url}#server=code` : server.url;
      const picker = await openPicker(t, { browser, rig, account, proposed: whole });
      assert.equal((await picker.grant()).url, whole);
      const other = await openPicker(t, { browser, rig, account, proposed: `${server.url}/other` });
      await other.shows("It is for another address.");
      await assert.rejects(other.collect(), /Nothing has been chosen/);
    });

    test("permissions given on the badges are said, and reach the binding", async (t) => {
      const picker = await open(t);
      await picker.permit(wire("create_issue"), "rule");
      await picker.permit(wire("delete_branch"), "read");
      assert.equal(
        (await picker.text("summary")).split("later: ")[1],
        `5 run without asking and 1 needs approval. On your word, ${wire("delete_branch")} will run unasked as a read. ` +
          `Once you choose “Always approve”, ${wire("create_issue")} will run unasked.`,
      );
      const { url, binding } = await picker.grant();
      assert.equal(await status(binding, "delete_branch", { ...SITE, branch: "old" }), "ok");
      const kinds = await rig.gatekeeper(binding, "getAutoApprovableActions");
      assert.deepEqual(
        kinds.map(({ label }) => label),
        [wire("create_issue")],
      );

      const again = await openPicker(t, { browser, rig, account, proposed: url });
      assert.doesNotMatch((await again.grant()).url, /permit=/);
    });

    test("all tools takes one click", async (t) => {
      const picker = await open(t);
      const sentence =
        /^Grants all 6 tools of .+, and any it adds later: 4 run without asking and 2 need approval\.$/;
      assert.match(await picker.text("summary"), sentence);
      const { url, binding } = await picker.grant();
      assert.equal(url, portal ? `${server.url}#server=code` : server.url);
      await assertGrants(
        binding,
        CODE_HOST.map(({ name }) => name),
      );
      assert.equal(await status(binding, "list_issues", SITE), "ok");
      assert.equal(await status(binding, "create_issue", { ...SITE, title: "Hi" }), "pending");
    });

    test("chosen tools need a tick, and grant only what is ticked", async (t) => {
      const picker = await open(t);
      await picker.check("Chosen tools");
      await picker.ready(false);
      await assert.rejects(picker.collect(), /Nothing has been chosen/);
      await picker.find("createIssue");
      assert.match(await picker.rows.first().textContent(), /create_issue/);
      await picker.rows.first().click();
      await picker.find("");
      await picker.row(wire("get_me")).click();
      const { binding } = await picker.grant();
      await assertGrants(binding, ["create_issue", "get_me"]);
      await assertRefused(binding, "list_issues", SITE);
    });

    test("one click ticks every read", async (t) => {
      const picker = await open(t);
      await picker.check("Chosen tools");
      await picker.button("Select all reads").click();
      const { url, binding } = await picker.grant();
      assert.equal(url.match(/tool=/g).length, 4);
      await assertGrants(binding, ["list_issues", "get_issue", "search_code", "get_me"]);
    });

    test("read only leaves out the actions", async (t) => {
      const picker = await open(t);
      await picker.check("Read only");
      assert.match(await picker.row(wire("create_issue")).textContent(), /Left out/);
      const { binding } = await picker.grant();
      assert.equal(await status(binding, "get_me"), "ok");
      await assertRefused(binding, "create_issue", { ...SITE, title: "Hi" });
    });

    test("asking before every call holds reads too, and combines with read only", async (t) => {
      const picker = await open(t);
      await picker.check("Ask before every call");
      assert.match(await picker.text("summary"), /all 6 tools.*every call needs approval/);
      assert.equal(await status((await picker.grant()).binding, "get_me"), "pending");

      await picker.check("Read only");
      assert.match(await picker.text("summary"), /4 read-only tools.*every call needs approval/);
      const { binding } = await picker.grant();
      assert.equal(await status(binding, "get_me"), "pending");
      await assertRefused(binding, "delete_branch", { ...SITE, branch: "main" });
    });

    test("limits keep the tools that the picker said, and every call sends the values", async (t) => {
      const picker = await open(t);
      await picker.limit("owner");
      await picker.ready(false);
      await picker.frame.getByLabel("Value for owner").pressSequentially(" acme ");
      await picker.limit("repo", "site", "docs");
      const sentence = /the 4 tools.*It always sends owner as "acme" and repo as "site" or "docs"\.$/;
      assert.match(await picker.text("summary"), sentence);
      assert.match(await picker.row(wire("search_code")).textContent(), /owner is optional here.*Left out/);

      const { binding } = await picker.grant();
      await assertGrants(binding, ["list_issues", "get_issue", "create_issue", "delete_branch"]);
      assert.equal(await status(binding, "list_issues", { repo: "docs" }), "ok");
      assert.deepEqual(server.calls().at(-1).arguments, { owner: "acme", repo: "docs" });
      await assertRefused(binding, "list_issues", { owner: "acme", repo: "billing" });
      await assertRefused(binding, "search_code", { ...SITE, query: "key" });
    });

    test("ticked tools that drop out, or might ignore a limit, are pointed out", async (t) => {
      const picker = await open(t);
      await picker.check("Chosen tools");
      await picker.button("Select all reads").click();
      await picker.limit("repo", "site");
      const warnings = await picker.text("warnings");
      assert.match(warnings, new RegExp(`left out by the restrictions: ${wire("get_me")}\\.`));
      assert.match(warnings, new RegExp(`only optional in ${wire("search_code")}\\.`));
      const { url, binding } = await picker.grant();
      assert.doesNotMatch(url, /get_me/);
      await assertGrants(binding, ["list_issues", "get_issue", "search_code"]);
    });

    test("the picker and the Worker agree on what reads as an integer", async (t) => {
      const picker = await open(t);
      await picker.limit("number", "007");
      await picker.ready(false);
      await picker.shows('takes a whole number here, not "007"');
      await picker.frame.getByLabel("Value for number").fill("9007199254740993");
      await picker.shows("too large to send exactly");
      await picker.frame.getByLabel("Value for number").fill("7");
      const { binding } = await picker.grant();
      await rig.call(binding, wire("get_issue"), SITE);
      assert.deepEqual(server.calls().at(-1).arguments, { ...SITE, number: 7 });
    });

    test("it starts from the proposed grant and gives the same grant back", async (t) => {
      const picker = await propose(
        t,
        `tool=${wire("list_issues")}&ask=all&access=read&arg.repo=a+b&arg.repo=c`,
      );
      await picker.ready();
      const sentence =
        /^Grants 1 chosen read-only tool of .+ needs approval\. It always sends repo as "a b" or "c"\.$/;
      assert.match(await picker.text("summary"), sentence);
      const { binding } = await picker.grant();
      await assertGrants(binding, ["list_issues"]);
      assert.equal(await status(binding, "list_issues", { owner: "acme", repo: "a b" }), "pending");
      await assertRefused(binding, "list_issues", SITE);
    });

    test("a proposed tool that the server lacks is named and not granted", async (t) => {
      const picker = await propose(t, `tool=${wire("get_me")}&tool=${wire("vanished")}`);
      await picker.shows(`Proposed, but not on this server: ${wire("vanished")}.`);
      await assertGrants((await picker.grant()).binding, ["get_me"]);
    });

    test("a proposal that cannot be read grants nothing until the person chooses", async (t) => {
      const picker = await propose(t, "access=raed");
      await picker.shows("The proposed grant cannot be used.");
      if (portal) await picker.chooseServer("code");
      await picker.shows("Tick at least one tool.");
      await assert.rejects(picker.collect(), /Nothing has been chosen/);
    });

    if (!portal) return;

    test("a server must be chosen, and ticks do not follow to another", async (t) => {
      const picker = await openPicker(t, { browser, rig, account });
      await picker.shows("Choose a server to see its tools.");
      await assert.rejects(picker.collect(), /Nothing has been chosen/);
      await picker.chooseServer("code");
      await picker.check("Chosen tools");
      await picker.row("code_get_me").click();
      await picker.chooseServer("items");
      await picker.row("items_get_item").click();
      assert.equal((await picker.grant()).url, `${server.url}#server=items&tool=items_get_item`);
    });

    test("a proposed server that the portal lacks is named", async (t) => {
      const picker = await openPicker(t, { browser, rig, account, proposed: `${server.url}#server=mail` });
      await picker.shows("This portal offers no server “mail”.");
      await assert.rejects(picker.collect(), /Nothing has been chosen/);
    });
  });
}
