// The modules that `cargo xtask build` supplies.

declare module "*.wasm" {
  const module: WebAssembly.Module;
  export default module;
}

declare module "core:glue" {
  /** Makes wasm-bindgen's glue anew, since it holds the state of one instance. */
  export default function makeGlue(require: (module: string) => unknown): typeof import("core:types");
}

declare module "core:picker" {
  const html: string;
  export default html;
}

declare namespace Cloudflare {
  interface GlobalProps {
    mainModule: typeof import("./index.ts");
  }
  interface Env {
    CF_VERSION_METADATA?: { tag?: unknown };
  }
}
