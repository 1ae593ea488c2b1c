// Bundles the shell, wasm-bindgen's glue and the picker as DIR/index.js. DIR holds wasm-bindgen's output.
import { join } from "node:path";
import { build } from "esbuild";
import { pickerHtml } from "../crates/mcp-worker/picker/bundle.mjs";

const [dir] = process.argv.slice(2);
const common = { bundle: true, target: "es2024", logLevel: "warning" };

await build({
  ...common,
  entryPoints: ["crates/mcp-worker/shell/index.ts"],
  outfile: join(dir, "index.js"),
  format: "esm",
  minify: process.env.KEEP_WASM_NAMES !== "1",
  external: ["cloudflare:*", "./core.wasm"],
  plugins: [generatedModules({ "core:glue": glue, "core:picker": picker })],
});

/** wasm-bindgen keeps its instance in module variables. Inside a function, each instance gets its own. */
async function glue() {
  const { outputFiles } = await build({
    ...common,
    entryPoints: [join(dir, "core.js")],
    write: false,
    format: "iife",
    globalName: "glue",
    external: ["cloudflare:*", "shell:*"],
    supported: { "dynamic-import": false },
    banner: { js: "export default function (require) {" },
    footer: { js: "return glue; }" },
  });
  return { contents: outputFiles[0].text, loader: "js" };
}

async function picker() {
  return { contents: await pickerHtml(), loader: "text" };
}

function generatedModules(loaders) {
  return {
    name: "generated modules",
    setup(bundler) {
      bundler.onResolve(
        { filter: /^core:/ },
        ({ path }) => loaders[path] && { path, namespace: "generated" },
      );
      bundler.onLoad({ filter: /^core:/, namespace: "generated" }, ({ path }) => loaders[path]());
    },
  };
}
