// What `cargo xtask dist` wrote, used as an operator would use it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { gzipSync } from "node:zlib";
import { ROOT } from "../../harness/index.mjs";
import { rigForTest } from "../support/fixtures.mjs";

const outside = mkdtempSync(join(tmpdir(), "gatekeeper-dist-"));
after(() => rmSync(outside, { recursive: true }));

for (const [name, vendor] of [
  ["gatekeeper-mcp", /MCP Server$/],
  ["gatekeeper-mcp-portal", /Portal/],
]) {
  execFileSync("tar", ["-xzf", join(ROOT, "dist", `${name}.tar.gz`), "-C", outside]);
  const path = (file) => join(outside, name, file);

  test(`the archive of ${name} deploys with wrangler alone, and runs`, async (t) => {
    const rig = await rigForTest(t, { config: path("wrangler.json") });
    assert.match((await rig.vendor("describe")).displayName, vendor);
    assert.ok((await rig.connectLink()).url.startsWith(rig.baseUrl));
  });

  test(`${name} sets no variable, and no key that the release script of Cloudflare OS refuses`, () => {
    const config = JSON.parse(readFileSync(path("wrangler.jsonc"), "utf8").replace(/^\/\/.*/gm, ""));
    const keys = ["compatibility_date", "compatibility_flags", "main", "migrations", "name", "observability"];
    assert.deepEqual(Object.keys(config).toSorted(), keys);
    assert.equal(config.name, name);
    assert.ok(config.compatibility_flags.includes("global_fetch_strictly_public"));
  });

  test(`wrangler finds a configuration of ${name} that keeps variables and publishes no address`, async () => {
    const { unstable_readConfig } = await import("wrangler");
    const { keep_vars, workers_dev, preview_urls, configPath } = unstable_readConfig({
      script: path("index.js"),
    });
    assert.deepEqual(
      [keep_vars, workers_dev, preview_urls, configPath],
      [true, false, false, path("wrangler.json")],
    );
  });

  test(`${name} carries the licences of what it bundles, and not of the build tools`, () => {
    const notices = readFileSync(path("THIRD-PARTY-NOTICES"), "utf8");
    for (const bundled of [/^capnweb$/m, /\bjsonschema v/, /\bsubtle v/, /UNICODE LICENSE/])
      assert.match(notices, bundled);
    assert.doesNotMatch(notices, /wasm-bindgen-cli-support|proptest/);
  });

  test(`${name} is under 1.5 MB gzipped, and holds no path of this machine`, () => {
    const upload = Buffer.concat(["index.js", "core.wasm"].map((file) => readFileSync(path(file))));
    const size = gzipSync(upload).length;
    assert.ok(size < 1_500_000, `${size} bytes`);
    for (const dir of [join(ROOT, "crates"), homedir(), "registry/src"])
      assert.ok(!upload.includes(`${dir}/`), dir);
  });
}
