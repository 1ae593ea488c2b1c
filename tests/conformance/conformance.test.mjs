// The official conformance suite, against the built Worker.
import assert from "node:assert/strict";
import { test } from "node:test";
import { rigForFile } from "../support/fixtures.mjs";
import { listRuns, runSuite } from "./suite.mjs";
import { actAsUser } from "./user.mjs";

/** These need elicitation, which would let a server drive the agent. */
const NOT_APPLICABLE = ["elicitation-sep1034-client-defaults", "sep-2322-client-request-state"];
/** The one scenario that needs a setting. With it set, another would have the suite fetch that URL. */
const WITH_DOCUMENT = "auth/basic-cimd";
const DOCUMENT_URL = "https://conformance-test.local/client-metadata.json";

/** Where the right ending is a refusal, what the person is told. Every other scenario must end well. */
const REFUSALS = {
  "auth/scope-retry-limit": /scope/i,
  "auth/resource-mismatch": /resource/i,
  "auth/metadata-issuer-mismatch": /issuer/i,
  "auth/iss-supported-missing": /issuer|\biss\b/i,
  "auth/iss-wrong-issuer": /issuer|\biss\b/i,
  "auth/iss-unexpected": /issuer|\biss\b/i,
  "auth/iss-normalized": /issuer|\biss\b/i,
};

const rig = await rigForFile();
const runs = (await listRuns()).filter(({ scenario }) => !NOT_APPLICABLE.includes(scenario));
const plainRuns = runs.filter(({ scenario }) => scenario !== WITH_DOCUMENT);

// The tests below are made from this list. If it were misread, they would pass by running too little.
assert.deepEqual([new Set(runs.map(({ scenario }) => scenario)).size, runs.length], [36, 57]);

for (const [revision, ofRevision] of Map.groupBy(plainRuns, (run) => run.revision)) {
  test(`revision ${revision}`, async (t) => {
    const scenarios = ofRevision.map(({ scenario }) => scenario);
    const act = (run) => scenarios.includes(run.scenario) && actAsUser(rig, run);
    const results = await runSuite(revision, ["--suite", "all"], act);
    for (const scenario of scenarios) await t.test(scenario, () => judge(scenario, results));
  });
}

for (const { scenario, revision } of runs.filter((run) => run.scenario === WITH_DOCUMENT)) {
  test(`revision ${revision}: ${scenario}`, async () => {
    await rig.restart({ vars: { MCP_CLIENT_METADATA_URL: DOCUMENT_URL } });
    judge(scenario, await runSuite(revision, ["--scenario", scenario], (run) => actAsUser(rig, run)));
  });
}

/** As in the suite, a warning fails the run. */
function judge(scenario, results) {
  assert.ok(results.has(scenario), "The suite gave no verdict");
  const { checks, error } = results.get(scenario);
  if (scenario in REFUSALS) assert.match(error?.message ?? "It was not refused", REFUSALS[scenario]);
  else assert.ifError(error);
  const faults = checks.filter(({ status }) => status === "FAILURE" || status === "WARNING");
  assert.deepEqual(
    faults.map(({ id, errorMessage, description }) => `${id}: ${errorMessage ?? description}`),
    [],
  );
  assert.ok(checks.some(({ status }) => status === "SUCCESS"));
}
