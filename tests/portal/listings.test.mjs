// Portals whose listings would mislead.
import assert from "node:assert/strict";
import { test } from "node:test";
import { answer, namesOf, readTool } from "../support/fixtures.mjs";
import { deploy } from "../support/portal.mjs";
import { announceChange, textResult } from "../support/wire.mjs";

const hr = [readTool("holidays")];
const salaries = [readTool("salaries")];

test("a grant of one server leaves out a server whose id starts with its own", async (t) => {
  const { portal, rig } = await deploy(t, {}, { portal: { hr, hr_data: salaries } });
  const account = await rig.connect();
  await assert.rejects(rig.bind(account, `${portal.url}#server=hr&tool=hr_data_salaries`), /hr_data/);
  const binding = await rig.bind(account, `${portal.url}#server=hr`);
  assert.deepEqual(namesOf(await rig.session(binding, "listTools")), ["hr_holidays"]);
  assert.deepEqual(namesOf((await rig.configurator(account, "listTools", "hr")).tools), ["hr_holidays"]);
  await assert.rejects(rig.call(binding, "hr_data_salaries"), /not granted/);
  assert.deepEqual(portal.calls("hr_data_salaries"), []);
});

test("such a server is left out however the directory spells it", async (t) => {
  const { portal, rig } = await deploy(t, {}, { portal: { hr, hr_data: salaries } });
  for (const line of [
    "2. HR data (hr_data): enabled",
    "+ HR data (hr_data): enabled",
    "- HR data (hr_data) - enabled",
    "Also HR data (EU) (`hr_data`)",
  ]) {
    answer(portal, "tools/call", {
      result: textResult(`Available MCP Servers:\n- HR (hr): enabled\n${line}`),
    });
    const binding = await rig.bind(await rig.connect(), `${portal.url}#server=hr`);
    assert.deepEqual(namesOf(await rig.session(binding, "listTools")), ["hr_holidays"], line);
  }
});

test("such a server is not offered, and binding it says why", async (t) => {
  const { portal, rig } = await deploy(t, {}, { portal: { hr, hr_data: salaries } });
  const account = await rig.connect();
  assert.deepEqual(namesOf(await rig.configurator(account, "listServers")), ["hr"]);
  await assert.rejects(rig.bind(account, `${portal.url}#server=hr_data`), /underscore in its id/);
});

test("such a server is left out when it is added later, and while the portal cannot list its servers", async (t) => {
  const { portal, rig } = await deploy(t, {}, { portal: { hr } });
  const binding = await rig.bind(await rig.connect(), `${portal.url}#server=hr`);
  for (const [added, directory] of [
    ["rota", undefined],
    ["desks", { status: 500 }],
  ]) {
    portal.options.portal = { hr: [...hr, readTool(added)], hr_data: salaries };
    portal.options.override = (request, res) =>
      ({ hr_holidays: () => announceChange(request, res), portal_list_servers: () => directory })[
        request.rpc?.params?.name
      ]?.();
    await rig.call(binding, "hr_holidays");
    const names = namesOf(await rig.session(binding, "listTools"));
    assert.deepEqual(names.toSorted(), ["hr_holidays", `hr_${added}`].toSorted());
  }
});

test("a portal that strips its tools' schemas is explained", async (t) => {
  const { portal, rig } = await deploy(t);
  const url = `${portal.url}?optimize_context=minimize_tools`;
  await rig.restart({ vars: { MCP_PORTAL_URL: url } });
  const account = await rig.connect();
  await assert.rejects(rig.configurator(account, "listServers"), /minimize_tools.*MCP_PORTAL_URL/);
  await assert.rejects(rig.bind(account, `${url}#server=shop`), /minimize_tools/);
});
