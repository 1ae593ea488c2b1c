// The default settings over real TLS, with a certificate made for the occasion.
//
// The Worker refuses local names, so both ends have public ones. Nothing looks them up: workerd sends every
// request to one loopback port and verifies the certificate that it finds there, and Chromium has its own map.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash, createPublicKey } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { request } from "node:http";
import { createServer } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { launchBrowser } from "../../harness/index.mjs";
import { newPage } from "../support/browser.mjs";
import { echoed, liveTokens, rigForTest, serve } from "../support/fixtures.mjs";
import { attempt, oauthServer } from "../support/signin.mjs";

const SERVER = "mcp.example.com";
const WORKER = "gatekeeper.example.com";
const origin = `https://${SERVER}`;

test("OAuth sign-in, a read, a refresh, an approved write and a disconnect work over HTTPS", async (t) => {
  const identity = selfSigned(SERVER, WORKER);
  const server = await oauthServer(t, { tls: { ...identity, origin } });
  // A token with no stated lifetime is refreshed when the server refuses it.
  server.patch("/token", { expires_in: undefined });
  const rig = await secureRig(t, server, identity.cert, { BASE_URL: `https://${WORKER}/gatekeeper/mcp` });
  const page = await browse(t, identity.cert, {
    [SERVER]: server.port,
    [WORKER]: await terminateTls(t, identity, rig.origin),
  });

  const { account, url } = await rig.connectLink();
  await page.goto(url);
  await page.locator("input[name=url]").fill(server.url);
  const returned = page.waitForResponse((response) => response.url().includes("/oauth?"));
  await page.locator("input[name=url]").press("Enter");
  assert.equal((await returned).status(), 200);
  assert.equal(server.authorizations()[0].redirect_uri, `https://${WORKER}/gatekeeper/mcp/oauth`);

  const binding = await rig.bind(account, server.url);
  assert.deepEqual(echoed(await rig.call(binding, "get_item", { id: "1" })).args, { id: "1" });
  server.oauth.accessTokens.clear();
  await rig.call(binding, "get_item", { id: "2" });
  assert.equal(server.refreshes().length, 1);

  const { actionId } = await rig.call(binding, "create_item", { title: "Milk" });
  assert.deepEqual(server.calls("create_item"), []);
  await rig.approve(binding, actionId);
  assert.deepEqual(echoed(await rig.result(binding, actionId)).args, { title: "Milk" });
  assert.equal(server.calls("create_item").length, 1);

  await rig.disconnect(account);
  assert.deepEqual(liveTokens(server), []);
});

test("a key is not sent to a server whose certificate is untrusted, or for another name", async (t) => {
  const [right, forged, misnamed] = [SERVER, SERVER, "other.example.com"].map((name) => selfSigned(name));
  for (const [shown, trusted] of [
    [forged, right],
    [misnamed, misnamed],
  ]) {
    const server = await serve(t, { tls: { ...shown, origin } });
    const rig = await secureRig(t, server, trusted.cert);
    assert.equal((await attempt(rig, server.url, { api_key: "k-123" })).status, 502);
    assert.deepEqual(server.log, []);
  }
});

/** Returns `{ key, cert }` in PEM. */
function selfSigned(...hosts) {
  const dir = mkdtempSync(join(tmpdir(), "certificate-"));
  try {
    const names = hosts.map((host) => `DNS:${host}`).join(",");
    const args = `req -x509 -newkey rsa:2048 -nodes -days 1 -keyout key -out cert -subj /CN=${hosts[0]} -addext subjectAltName=${names}`;
    execFileSync("openssl", args.split(" "), { cwd: dir, stdio: "pipe" });
    return { key: readFileSync(join(dir, "key"), "utf8"), cert: readFileSync(join(dir, "cert"), "utf8") };
  } finally {
    rmSync(dir, { recursive: true });
  }
}

function secureRig(t, server, trusted, vars) {
  const https = { certificateHost: SERVER, tlsOptions: { trustedCertificates: [trusted] } };
  return rigForTest(t, {
    external: { address: `127.0.0.1:${server.port}`, https },
    vars: { MCP_ALLOW_INSECURE: undefined, ...vars },
  });
}

/** Stands in front of the Worker's pages as Cloudflare's edge does. Returns its port. */
async function terminateTls(t, identity, target) {
  const front = createServer(identity, (req, res) => {
    const forwarded = request(target + req.url, { method: req.method, headers: req.headers }, (reply) =>
      reply.pipe(res.writeHead(reply.statusCode, reply.headers)),
    );
    req.pipe(forwarded).on("error", () => res.destroy());
  });
  await once(front.listen(0, "127.0.0.1"), "listening");
  t.after(() => front.close().closeAllConnections());
  return front.address().port;
}

/** A page that finds each host at its loopback port, finds no other, and accepts only the key of `cert`. */
async function browse(t, cert, ports) {
  const rules = Object.entries(ports).map(([host, port]) => `MAP ${host} 127.0.0.1:${port}`);
  const publicKey = createPublicKey(cert).export({ type: "spki", format: "der" });
  const browser = await launchBrowser([
    "--no-proxy-server",
    `--host-resolver-rules=${rules.join(",")},MAP * ~NOTFOUND`,
    `--ignore-certificate-errors-spki-list=${createHash("sha256").update(publicKey).digest("base64")}`,
  ]);
  const page = await newPage(t, browser);
  t.after(() => browser.close());
  return page;
}
