import { WorkerEntrypoint } from "cloudflare:workers";
import { hostOf } from "./host.mjs";

/**
 * The service behind a Gadget's binding. Each call on it opens a session and goes on to that session's method.
 * A Gadget holds a service stub and not the session, so the runtime keeps some names for itself: `fetch` and
 * `connect` are the stub's own, and `alarm` and the `webSocket` handlers are refused.
 */
export class Loopback extends WorkerEntrypoint {
  constructor(ctx, env) {
    super(ctx, env);
    const forward = (method, ...args) =>
      hostOf(env)
        .openSession(ctx.props.binding)
        [method](...args);
    // The methods depend on the server's tools, so no class can declare them.
    return new Proxy(this, { get: (_, method) => forward.bind(undefined, method) });
  }
}
