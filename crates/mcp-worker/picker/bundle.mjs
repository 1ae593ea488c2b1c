// Builds the picker into the one HTML document that both Workers hand to the host.
import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { build } from "esbuild";

/** The whole document. Its policy lets its own script and style run, and nothing else load. */
export async function pickerHtml() {
  const [script, style, markup] = await Promise.all([
    minified("main.ts"),
    minified("picker.css"),
    readFile(join(import.meta.dirname, "picker.html"), "utf8"),
  ]);
  const policy = [
    "default-src 'none'",
    `script-src ${hashSource(script)}`,
    `style-src ${hashSource(style)}`,
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ].join("; ");
  return [
    '<!doctype html><html lang="en"><head><meta charset="utf-8">',
    `<meta http-equiv="Content-Security-Policy" content="${policy}">`,
    `<title>Choose what to grant</title><style>${style}</style></head>`,
    `<body>${markup.replace(/\s+/g, " ")}<script>${script}</script></body></html>`,
  ].join("");
}

async function minified(entry) {
  const { outputFiles } = await build({
    entryPoints: [join(import.meta.dirname, entry)],
    bundle: true,
    minify: true,
    target: ["es2022", "chrome111", "firefox115", "safari16.4"],
    write: false,
  });
  return outputFiles[0].text.trim();
}

function hashSource(text) {
  return `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
}
