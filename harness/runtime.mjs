// One workerd process holding the stand-in host and one gatekeeper, with its state on disk.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";

const HOST_DIR = join(import.meta.dirname, "host");

export async function launch(options) {
  const miniflare = new Miniflare(
    convertV4MiniflareOptions({
      host: "127.0.0.1",
      port: options.port,
      inspectorPort: options.inspectorPort,
      cf: false,
      logRequests: false,
      resourcePersistencePath: options.stateDir,
      handleStructuredLogs: options.onLog,
      workers: [hostWorker(options), gatekeeperWorker(options), ...relayWorkers(options)],
    }),
  );
  try {
    await miniflare.ready;
  } catch (error) {
    await miniflare.dispose().catch(() => {});
    throw error;
  }
  return miniflare;
}

function hostWorker({ token, scripts }) {
  const source = (path, file) => ({
    type: "ESModule",
    path,
    contents: file ? readFileSync(file, "utf8") : "export {};",
  });
  const mainFirst = new Set(["index.mjs", ...readdirSync(HOST_DIR)]);
  return {
    name: "host",
    modules: [
      ...[...mainFirst].map((name) => source(name, join(HOST_DIR, name))),
      source("scripts", scripts),
    ],
    compatibilityDate: "2026-02-02",
    compatibilityFlags: ["allow_irrevocable_stub_storage", "enhanced_error_serialization"],
    bindings: { TOKEN: token },
    durableObjects: { HOST: { className: "Host", useSQLite: true, unsafePreventEviction: true } },
    serviceBindings: { VENDOR: { name: "gatekeeper", entrypoint: "GatekeeperVendor" }, PAGES: "gatekeeper" },
  };
}

function gatekeeperWorker({
  built: { workerOptions, modules },
  vars,
  compatibilityDate,
  outbound,
  external,
}) {
  const bindings = Object.entries({ ...workerOptions.bindings, ...vars });
  return {
    ...workerOptions,
    name: "gatekeeper",
    modules,
    compatibilityDate: compatibilityDate ?? workerOptions.compatibilityDate,
    bindings: Object.fromEntries(bindings.filter(([, value]) => value !== undefined)),
    outboundService: external ? "relay" : outbound,
  };
}

/** Miniflare takes an external server as a binding but not as an outbound service, so a Worker stands between. */
function relayWorkers({ external }) {
  if (!external) return [];
  const contents = "export default { fetch: (request, env) => env.SERVER.fetch(request) };";
  return [
    {
      name: "relay",
      modules: [{ type: "ESModule", path: "relay.mjs", contents }],
      compatibilityDate: "2026-02-02",
      serviceBindings: { SERVER: { external } },
    },
  ];
}
