// Starts the playground and prints its address. PORT is the port to try first.
import { startPlayground } from "./server.mjs";

const DEFAULT_PORT = 8790;

const playground = await startPlayground({ port: Number(process.env.PORT ?? DEFAULT_PORT) }).catch(
  (error) => {
    console.error(`The playground could not start. ${error.message}`);
    process.exit(1);
  },
);

for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  // Miniflare's own handlers exit at once, which would leave the accounts' storage on disk.
  process.removeAllListeners(signal);
  process.on(signal, () => playground.stop().finally(() => process.exit()));
}

console.log(`The playground is ready. Open this address, and press Ctrl-C to stop:\n\n  ${playground.url}\n`);
console.log(`An OAuth client of your own needs the redirect URI ${playground.redirectUri}`);
