// Loads what `cargo xtask build` wrote, without going through wrangler.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "smol-toml";
import { ROOT } from "./paths.mjs";

/** The Worker `"mcp"`, `"portal"` or `"faults"`, in the form that `start({ built })` takes. `root` is a checkout. */
export function loadBuild(worker, root = ROOT) {
  const config = parse(readFileSync(join(root, "wrangler.toml"), "utf8"));
  const dir = join(root, "build", worker);
  if (!existsSync(join(dir, "index.js"))) {
    throw new Error(`There is no Worker in ${dir}. Run: cargo xtask build ${worker}`);
  }
  return {
    workerOptions: {
      compatibilityDate: config.compatibility_date,
      compatibilityFlags: config.compatibility_flags,
      additionalUnboundDurableObjects: config.migrations
        .flatMap((migration) => migration.new_sqlite_classes)
        .map((className) => ({ className, useSQLite: true })),
    },
    modules: [
      { type: "ESModule", path: "index.js", contents: readFileSync(join(dir, "index.js"), "utf8") },
      { type: "CompiledWasm", path: "core.wasm", contents: readFileSync(join(dir, "core.wasm")) },
    ],
  };
}
