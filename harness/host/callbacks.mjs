// Entrypoints with props, so that the gatekeeper can put them in storage.
import { WorkerEntrypoint } from "cloudflare:workers";
import { hostOf } from "./host.mjs";

/** The callback of a host from August 2026. */
export class ConnectCallback extends WorkerEntrypoint {
  async complete(user, expiresAt) {
    await report(this, { method: "complete", expiresAt }, user);
  }

  async credentialsExpired() {
    await report(this, { method: "credentialsExpired" });
  }

  async credentialsRestored(expiresAt) {
    await report(this, { method: "credentialsRestored", expiresAt });
  }
}

/** Newer hosts answer with a ticket, which the last page must take back to them. */
export class NewerConnectCallback extends ConnectCallback {
  complete(user, expiresAt) {
    return this.#handOff({ method: "complete", expiresAt }, user);
  }

  reconnectComplete(stageId, expiresAt) {
    return this.#handOff({ method: "reconnectComplete", stageId, expiresAt });
  }

  async #handOff(record, user) {
    const ticket = (crypto.randomUUID() + crypto.randomUUID()).replaceAll("-", "");
    await report(this, { ...record, ticket }, user);
    return { targetOrigin: this.ctx.props.origin, ticket };
  }
}

function report({ env, ctx }, record, user) {
  const { account, owner } = ctx.props;
  return hostOf(env).onCallback({ account, owner, ...record }, user);
}
