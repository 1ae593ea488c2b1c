// Runs MCP servers that others wrote, kept on loopback and away from this process's environment.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { packageFile } from "../paths.mjs";
import { onFreePort } from "../ports.mjs";

const LOOPBACK = join(import.meta.dirname, "loopback.cjs");
const START_TIMEOUT_MS = 60_000;

/**
 * Runs a Node `script` that listens on the port in its variable `portVariable`.
 * Returns `{ url, port, output, stop }` once it accepts connections.
 */
export function spawnServer({ script, args = [], env, portVariable = "PORT", path = "/mcp" }) {
  return onFreePort(async (port) => {
    const child = spawn(process.execPath, ["--require", LOOPBACK, script, ...args], {
      env: { ...env, [portVariable]: String(port) },
      stdio: ["ignore", "pipe", "pipe"],
    });
    const closed = once(child, "close");
    const server = {
      url: `http://127.0.0.1:${port}${path}`,
      port,
      output: "",
      async stop() {
        child.kill("SIGKILL");
        await closed;
      },
    };
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (server.output += chunk));

    const deadline = Date.now() + START_TIMEOUT_MS;
    while (!(await accepts(port))) {
      if (child.exitCode !== null || Date.now() > deadline) {
        await server.stop();
        throw new Error(`${script} did not start:\n${server.output}`);
      }
      await sleep(50);
    }
    return server;
  });
}

/** The MCP project's own test server. Do not call its `gzip-file-as-resource`, which fetches URLs. */
export function spawnEverything() {
  const script = packageFile("@modelcontextprotocol/server-everything/dist/index.js");
  return spawnServer({ script, args: ["streamableHttp"] });
}

async function accepts(port) {
  const socket = connect(port, "127.0.0.1");
  const connected = await once(socket, "connect").then(
    () => true,
    () => false,
  );
  socket.destroy();
  return connected;
}
