import { execFile } from "node:child_process";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { packageFile } from "./paths.mjs";

const compilerOptions = { strict: true, noEmit: true, module: "preserve", lib: ["es2022"], types: [] };

/** Runs `tsc --strict` on `{ fileName: source }`. Rejects with what the compiler said. */
export async function typecheck(files) {
  const dir = await mkdtemp(join(tmpdir(), "gatekeeper-types-"));
  const project = {
    ...files,
    "tsconfig.json": JSON.stringify({ compilerOptions, files: Object.keys(files) }),
  };
  try {
    for (const [name, source] of Object.entries(project)) await writeFile(join(dir, name), source);
    await promisify(execFile)(process.execPath, [packageFile("typescript/bin/tsc")], { cwd: dir });
  } catch (error) {
    throw new Error(`tsc --strict failed:\n${error.stdout || error.message}`, { cause: error });
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}
