import { join, resolve } from "node:path";

export const ROOT = resolve(import.meta.dirname, "..");

/** A file of an installed package, whether or not the package exports it. */
export const packageFile = (path) => join(ROOT, "node_modules", path);
