// Runs the MCP project's own test server, kept on loopback and away from this process's environment.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { packageFile } from "../paths.mjs";
import { onFreePort } from "../ports.mjs";

const SCRIPT = packageFile("@modelcontextprotocol/server-everything/dist/index.js");
const LOOPBACK = join(import.meta.dirname, "loopback.cjs");
const START_TIMEOUT_MS = 60_000;

/**
 * Returns `{ url, stop }` once it accepts connections.
 * Give its `gzip-file-as-resource` only a `data:` URL, since by default it fetches from the Internet.
 */
export function spawnEverything() {
  return onFreePort(async (port) => {
    const child = spawn(process.execPath, ["--require", LOOPBACK, SCRIPT, "streamableHttp"], {
      env: { PORT: String(port) },
      stdio: ["ignore", "pipe", "pipe"],
    });
    const closed = once(child, "close");
    const server = {
      url: `http://127.0.0.1:${port}/mcp`,
      async stop() {
        child.kill("SIGKILL");
        await closed;
      },
    };
    let output = "";
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));

    const deadline = Date.now() + START_TIMEOUT_MS;
    while (!(await accepts(port))) {
      if (child.exitCode !== null || Date.now() > deadline) {
        await server.stop();
        throw new Error(`${SCRIPT} did not start:\n${output}`);
      }
      await sleep(50);
    }
    return server;
  });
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
