// Drives a gatekeeper in workerd as Cloudflare OS does. The tests, the benchmark and the playground share it.
export { loadBuild } from "./build.mjs";
export { bundle } from "./bundle.mjs";
export { launchBrowser, screenshot } from "./chromium.mjs";
export { packageFile, ROOT } from "./paths.mjs";
export { start } from "./rig.mjs";
export { startServer } from "./servers/mcp.mjs";
export { sampleText, sampleTools } from "./servers/samples.mjs";
export { spawnEverything } from "./servers/spawn.mjs";
export { typecheck } from "./typecheck.mjs";
export { inputsOf, pageText, visit } from "./visit.mjs";
