// The suite runs this once for each scenario. It hands the scenario to the test, which holds the one workerd.
import { request } from "node:http";

const { GATEKEEPER_TEST_URL, MCP_CONFORMANCE_SCENARIO, MCP_CONFORMANCE_CONTEXT = "{}" } = process.env;

const run = {
  scenario: MCP_CONFORMANCE_SCENARIO,
  url: process.argv.at(-1),
  context: JSON.parse(MCP_CONFORMANCE_CONTEXT),
};
request(GATEKEEPER_TEST_URL, { method: "POST" }, (response) => response.resume()).end(JSON.stringify(run));
