import { once } from "node:events";
import { createServer } from "node:net";

const ATTEMPTS = 3;

/** A loopback port that nothing listens on just now. */
export async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

/** Calls `listen(port)` with `preferred` or a free port, and with another if some other process has that one. */
export async function onFreePort(listen, preferred) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await listen(attempt === 1 && preferred ? preferred : await freePort());
    } catch (error) {
      if (attempt === ATTEMPTS || !/EADDRINUSE|already in use/i.test(error.message)) throw error;
    }
  }
}
