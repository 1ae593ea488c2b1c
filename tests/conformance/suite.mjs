// Runs the MCP project's conformance suite, kept on loopback, and reads its verdicts.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { glob, mkdtemp, readFile, rm } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { json } from "node:stream/consumers";
import { promisify } from "node:util";
import { packageFile, ROOT } from "../../harness/index.mjs";

const SUITE = packageFile("@modelcontextprotocol/conformance/dist/index.js");
const LOOPBACK = join(ROOT, "harness/servers/loopback.cjs");
const TIMEOUT_MS = 280_000;

/** `{ scenario, revision }` for each client scenario of the core protocol, at each revision it applies to. */
export async function listRuns() {
  const { stdout } = await suite(["list", "--client"]);
  return [...stdout.matchAll(/- (\S+) \[([\d,-]+)\]/g)].flatMap(([, scenario, revisions]) =>
    revisions.split(",").map((revision) => ({ scenario, revision })),
  );
}

/**
 * Runs the scenarios that `selection` names, with `act({ scenario, url, context })` as the client of each in turn.
 * Returns a map from each scenario to the suite's `checks`, and the `error` that `act` threw, if any.
 */
export async function runSuite(revision, selection, act) {
  const errors = new Map();
  let turn = Promise.resolve();
  await using server = createServer(async (req, res) => {
    const run = await json(req);
    turn = turn.then(() => act(run)).catch((error) => errors.set(run.scenario, error));
    await turn;
    res.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const output = await mkdtemp(join(tmpdir(), "conformance-"));
  try {
    const options = ["--spec-version", revision, "--timeout", `${TIMEOUT_MS}`, "--output-dir", output];
    // The suite splits its command at spaces and gives it to a shell, so the paths travel in variables.
    await suite(["client", "--command", '"$NODE" "$DRIVER"', ...selection, ...options], {
      NODE: process.execPath,
      DRIVER: join(import.meta.dirname, "driver.mjs"),
      GATEKEEPER_TEST_URL: `http://127.0.0.1:${server.address().port}`,
    }).catch((error) => {
      // Status 1 only says that some check failed, and the caller judges each of them.
      if (error.code !== 1) throw error;
    });
    const results = new Map();
    for await (const file of glob("**/checks.json", { cwd: output })) {
      const scenario = dirname(file).replace(/-\d{4}-\d\d-\d\dT[^/]*$/, "");
      const checks = JSON.parse(await readFile(join(output, file), "utf8"));
      results.set(scenario, { checks, error: errors.get(scenario) });
    }
    return results;
  } finally {
    await rm(output, { recursive: true });
  }
}

function suite(args, env = {}) {
  return promisify(execFile)(process.execPath, ["--require", LOOPBACK, SUITE, ...args], { env });
}
