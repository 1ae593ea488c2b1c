// Turns a wrangler config into exactly what `wrangler deploy` would upload.
import { execFile } from "node:child_process";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { packageFile } from "./paths.mjs";

// No metrics, no error reports, and no banner (printing it looks for a newer wrangler).
process.env.WRANGLER_SEND_METRICS = "false";
process.env.WRANGLER_SEND_ERROR_REPORTS = "false";
process.env.WRANGLER_HIDE_BANNER = "true";

const WRANGLER = packageFile("wrangler/bin/wrangler.js");

const MODULE_TYPES = {
  "application/javascript+module": "ESModule",
  "application/javascript": "CommonJS",
  "application/wasm": "CompiledWasm",
  "application/octet-stream": "Data",
  "text/plain": "Text",
};

/** Runs the config's build command and bundler. The result can be given to `start` many times. */
export async function bundle({ config }) {
  const configPath = resolve(config);
  const outdir = await mkdtemp(join(tmpdir(), "rig-bundle-"));
  const outfile = join(outdir, "upload.form");
  const args = ["deploy", "--dry-run", "--config", configPath, "--outdir", outdir, "--outfile", outfile];
  try {
    await promisify(execFile)(process.execPath, [WRANGLER, ...args], {
      cwd: dirname(configPath),
      env: { ...process.env, PATH: dirname(process.execPath) + delimiter + process.env.PATH },
      maxBuffer: 64 << 20,
    });
    const { unstable_getMiniflareWorkerOptions } = await import("wrangler");
    const { workerOptions } = unstable_getMiniflareWorkerOptions(configPath);
    delete workerOptions.modulesRules; // Already applied: the upload names each module's type.
    return { workerOptions, modules: await modulesOf(await readFile(outfile)) };
  } finally {
    await rm(outdir, { recursive: true, force: true });
  }
}

/** The modules of a multipart upload, main module first. */
async function modulesOf(upload) {
  const boundary = upload.toString("latin1", 2, upload.indexOf("\r\n"));
  const headers = { "content-type": `multipart/form-data; boundary=${boundary}` };
  const form = await new Response(upload, { headers }).formData();
  const main = JSON.parse(form.get("metadata")).main_module;
  const modules = [];
  for (const [path, file] of form) {
    const type = MODULE_TYPES[file.type];
    if (!type) continue;
    const binary = type === "CompiledWasm" || type === "Data";
    const contents = binary ? await file.bytes() : await file.text();
    modules[path === main ? "unshift" : "push"]({ type, path: path.replace(/^\.\//, ""), contents });
  }
  return modules;
}
