// The audit trail: which events are logged, and that they hold nothing else.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { deploy, READ, REPEATABLE, typedTool } from "../support/deployments.mjs";
import { answer, liveTokens, refusing, serve, until } from "../support/fixtures.mjs";

const SECRET = "hunter2hunter2";
const FIELDS = [
  "event",
  "host",
  "accountId",
  "bindingId",
  "tool",
  "actionId",
  "calls",
  "catalogRevision",
  "outcome",
  "durationMs",
];
const DOCUMENT = readFileSync(new URL("../../docs/audit.md", import.meta.url), "utf8").split("\n");
const PROPERTIES = { repo: "string", "text?": "string" };
const ping = typedTool("hub_ping", PROPERTIES, READ);
const write = typedTool("hub_write", PROPERTIES, REPEATABLE);

const deployments = { mcp: await deploy("mcp"), portal: await deploy("portal") };

for (const [worker, { rig, server, bind }] of Object.entries(deployments)) {
  test(`${worker}: each step of an action is logged, and reads are not`, async () => {
    const { binding, call } = await bind([ping, write]);
    const logged = trail(rig, server);
    const queue = async () => (await call("hub_write", { repo: "a", text: SECRET })).actionId;
    await rig.approve(binding, await queue());
    await call("hub_ping", { text: SECRET });
    await rig.reject(binding, await queue());
    await refusing(rig, "actions", () => assert.rejects(queue(), { message: "The host refuses actions." }));
    answer(server, "tools/call", { result: { isError: true, content: [{ type: "text", text: SECRET }] } });
    await rig.approve(binding, await queue());
    for (const [status, message] of [
      [403, `The call was not performed. The server refused access (HTTP 403): "${SECRET}".`],
      [
        500,
        `The server failed (HTTP 500): "${SECRET}". It may or may not have taken effect, so it will not be sent again. Check on the server before you repeat it.`,
      ],
    ]) {
      answer(server, "tools/call", { status, body: SECRET });
      await assert.rejects(rig.approve(binding, await queue()), { message });
    }
    const endings = [
      "applied ok",
      "rejected ok",
      undefined,
      "applied tool-error",
      "failed not-run",
      "failed unknown",
    ];
    await logged(
      endings.flatMap((ending, n) =>
        (ending ? ["queued ok", ending] : ["queued refused"]).map(
          (step) => `action.${step} hub_write ${n + 1}`,
        ),
      ),
    );
  });

  test(`${worker}: a batch is logged when it is queued, and whenever an approval of it ends`, async () => {
    const { binding } = await bind([write]);
    const logged = trail(rig, server, "batch.");
    const calls = ["a", "b"].map((repo) => ({ name: "hub_write", args: { repo, text: SECRET } }));
    const queue = async () => (await rig.session(binding, "$batch", calls)).actionId;
    await refusing(rig, "actions", () => assert.rejects(queue(), /refuses actions/));
    const paused = await queue();
    answer(server, "tools/call", { status: 403 });
    await assert.rejects(rig.approve(binding, paused), /stopped at call 1 of 2/);
    server.options.override = undefined;
    await rig.approve(binding, paused);
    for (const reply of [{ result: { isError: true, content: [] } }, { status: 500, body: SECRET }]) {
      answer(server, "tools/call", reply);
      await rig.approve(binding, await queue());
    }
    const steps = [
      "queued refused 1",
      "queued ok 2",
      "applied paused 2",
      "applied ok 2",
      "queued ok 3",
      "applied tool-error 3",
      "queued ok 4",
      "applied stopped 4",
    ];
    const events = await logged(steps.map((step) => `batch.${step}`));
    assert.ok(events.every((event) => event.calls === 2));
  });

  test(`${worker}: each refusal by a grant is logged with its kind, and so is a changed catalog`, async () => {
    const tools = [ping, write, typedTool("hub_other", {}, READ), { ...ping, name: "hub_gone" }];
    const keys = `${tools.map(({ name }) => `tool=${name}`).join("&")}&access=read&arg.repo=${SECRET}`;
    const { call, relist } = await bind(tools, keys);
    const logged = trail(rig, server);
    await relist(tools.slice(0, -1));
    await relist(tools.slice(0, -1)); // An unchanged listing is no event.
    for (const [name, message] of [
      [
        "hub_x\n{}",
        'The tool "hub_x\\n{}" is not granted: this binding covers only the tools that it names.',
      ],
      [
        "hub_write",
        'The tool "hub_write" is not granted: the grant is read-only (access=read), and this tool needs approval.',
      ],
      [
        "hub_other",
        `The tool "hub_other" is not granted: the grant always sends repo = "${SECRET}", and this tool requires no argument of that name and type.`,
      ],
      ["hub_gone", 'Unknown tool "hub_gone": the server lists no such tool, or it is not granted.'],
    ]) {
      await assert.rejects(call(name), { message });
    }
    await assert.rejects(call("hub_ping", { [SECRET]: SECRET }), {
      message: `The grant limits this tool's arguments, so the undeclared argument "${SECRET}" is refused.`,
    });
    const [changed] = await logged([
      "catalog.changed ok",
      "grant.refused outside-grant hub_x {}",
      "grant.refused read-only hub_write",
      "grant.refused argument-limit hub_other",
      "grant.refused unknown-tool hub_gone",
      "grant.refused argument-limit hub_ping",
    ]);
    assert.match(changed.catalogRevision, /^[0-9a-f]{64}$/);
  });
}

test("a listing that fails is logged without the server's words", async (t) => {
  const { rig } = deployments.mcp;
  const server = await serve(t);
  const account = await rig.connect(server.url);
  const logged = trail(rig, server, "catalog.");
  answer(server, "tools/list", { error: { code: -32603, message: SECRET } });
  await assert.rejects(rig.bind(account, server.url), {
    message: `Could not list the server's tools. The server answered with an error, code -32603: "${SECRET}".`,
  });
  await logged(["catalog.refresh failed"]);
});

test("an account's life is logged without its tokens", async (t) => {
  const { rig } = deployments.mcp;
  const server = await serve(t, { oauth: { expiresIn: 1 } });
  const logged = trail(rig, server, "account.");
  const account = await rig.connect(server.url);
  const binding = await rig.bind(account, server.url);
  const issued = new Set();
  const read = () => {
    for (const token of liveTokens(server)) issued.add(token);
    return rig.call(binding, "get_item", { id: "1" });
  };
  await until(async () => (await read()) && issued.size > 2, "the token is refreshed");
  server.oauth.refreshTokens.clear();
  await until(() => read().then(() => false, Boolean), "a refresh fails");
  await rig.disconnect(account);

  const steps = ["connect ok", "refresh ok", "refresh failed", "expired ok", "disconnect ok"];
  await logged(
    steps.map((step) => `account.${step}`),
    { repeats: true },
  );
  for (const token of issued) assert.ok(!JSON.stringify(rig.logs).includes(token));
});

test("a failed connect is logged without the key or the address", async (t) => {
  const { rig } = deployments.mcp;
  const server = await serve(t, { override: () => ({ status: 500, body: SECRET }) });
  const logged = trail(rig, server);
  await assert.rejects(
    rig.connect(`${server.url}?key=${SECRET}`, { api_key: SECRET }),
    /Could not connect to the server The server failed \(HTTP 500\): "\[redacted\]"\./,
  );
  await logged(["account.connect failed"]);
});

/** Returns a check of the events about `server` from now on. The log arrives apart from replies, but in order. */
function trail(rig, server, prefix = "") {
  const { host } = new URL(server.url);
  const from = rig.logs.length;
  const summary = (it) => [it.event, it.outcome, it.tool, it.actionId].filter(Boolean).join(" ");
  const events = () =>
    rig.logs
      .slice(from)
      .filter(({ message }) => message.startsWith("{"))
      .map(({ message }) => JSON.parse(message))
      .filter((it) => it.host === host && it.event.startsWith(prefix));

  return async (expected, { repeats = false } = {}) => {
    const since = () =>
      events().slice(
        Math.max(
          0,
          events().findIndex((it) => summary(it) === expected[0]),
        ),
      );
    await until(() => since().some((it) => summary(it) === expected.at(-1)), `${expected.at(-1)} is logged`);
    const summaries = since().map(summary);
    assert.deepEqual(repeats ? [...new Set(summaries)] : summaries, expected);
    for (const { event, outcome, durationMs, ...rest } of since()) {
      assert.ok(Number.isInteger(durationMs) && Object.keys(rest).every((key) => FIELDS.includes(key)));
      assert.match(rest.accountId, /^[0-9a-f]{64}$/);
      if (!event.startsWith("account.")) assert.match(rest.bindingId, /^[0-9a-f]{16}$/);
      const isDocumented = (row) => row.startsWith(`| \`${event}\``) && row.includes(`\`${outcome}\``);
      assert.ok(DOCUMENT.some(isDocumented), `${event} ${outcome} is documented`);
    }
    assert.ok(!JSON.stringify(rig.logs).includes(SECRET));
    return since();
  };
}
