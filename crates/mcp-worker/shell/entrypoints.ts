// The stateless entrypoints that the host binds to or stores.
import { RpcStub, RpcTarget, WorkerEntrypoint } from "cloudflare:workers";
import pickerHtml from "core:picker";
import type { EntrypointState } from "core:types";
import { type Answer, Core } from "./core.ts";

type Run = <T>(call: (state: EntrypointState) => unknown) => Answer<T>;

interface AccountProps {
  accountObjectId: string;
}

function runner(ctx: ExecutionContext, env: unknown): Run {
  return (call) => new Core(ctx, env, (rust) => rust.EntrypointState).runOnce(call);
}

export const pages: ExportedHandler = {
  fetch: (request, env, ctx) => runner(ctx, env)((state) => state.fetch(request)),
};

export class GatekeeperVendor extends WorkerEntrypoint {
  #run = runner(this.ctx, this.env);

  describe(): Answer<unknown> {
    return this.#run((state) => state.describeVendor());
  }

  async connectAccount(callback: unknown): Promise<{ url: string }> {
    return { url: await this.#run((state) => state.connectAccount(callback)) };
  }

  getSupportedResources(): Answer<unknown> {
    return this.#run((state) => state.resources());
  }

  getTypeScriptTypes(): Answer<string> {
    return this.#run((state) => state.baseTypes());
  }

  versionTag(): string | undefined {
    const tag = this.env.CF_VERSION_METADATA?.tag;
    return typeof tag === "string" && tag ? tag : undefined;
  }
}

export class GatekeeperUserImpl extends WorkerEntrypoint<Cloudflare.Env, AccountProps> {
  #run = runner(this.ctx, this.env);

  describe(): Answer<unknown> {
    return this.#run((state) => state.describeUser());
  }

  getSupportedResources(): Answer<unknown> {
    return this.#run((state) => state.userResources());
  }

  async getGatekeeperClassFor(url: unknown): Promise<{ class: unknown; resource: object }> {
    const [props, resource] = await this.#run<[object, object]>((state) => state.bind(url));
    return { class: this.ctx.exports.McpGatekeeperImpl({ props }), resource };
  }

  startResourceConfigurator(): { iframeHtml: string; ui: unknown } {
    return { iframeHtml: pickerHtml, ui: new RpcStub(new Picker(this.#run)) };
  }

  async reconnect(): Promise<{ url: string }> {
    return { url: await this.#run((state) => state.reconnect()) };
  }

  commitReconnect(stageId: unknown): Answer<void> {
    return this.#run((state) => state.commitReconnect(stageId));
  }

  revoke(): Answer<void> {
    return this.#run((state) => state.revoke());
  }

  async getVerifier(): Promise<unknown> {
    const { McpPortalVerifier, McpVerifier } = this.ctx.exports;
    const options = { props: this.ctx.props };
    return (await this.#run((state) => state.isPortal())) ? McpPortalVerifier(options) : McpVerifier(options);
  }

  getAuthenticatedEmail(): null {
    return null;
  }

  ensureResources(): object {
    return {};
  }
}

/** Shows a binding which account a visitor holds. The host gets it only from that account's own stub. */
export class McpVerifier extends WorkerEntrypoint<Cloudflare.Env, AccountProps> {
  accountId(): string {
    return this.ctx.props.accountObjectId;
  }

  /** The host's contract names this method, and gives it nothing to do. */
  verify(): void {}
}

export class McpPortalVerifier extends McpVerifier {}

/** What the picker's page calls. */
class Picker extends RpcTarget {
  #run: Run;

  constructor(run: Run) {
    super();
    this.#run = run;
  }

  describe(): Answer<unknown> {
    return this.#run((state) => state.describePicker());
  }

  listServers(): Answer<unknown> {
    return this.#run((state) => state.listServers());
  }

  listAgain(): Answer<void> {
    return this.#run((state) => state.listAgain());
  }

  listTools(server?: unknown): Answer<unknown> {
    return this.#run((state) => state.listTools(server));
  }

  preview(request: unknown): Answer<unknown> {
    return this.#run((state) => state.preview(request));
  }

  permit(resourceUrl: unknown, request: unknown): Answer<string> {
    return this.#run((state) => state.permit(resourceUrl, request));
  }

  readChoice(resourceUrl: unknown): Answer<unknown> {
    return this.#run((state) => state.readChoice(resourceUrl));
  }

  resourceUrl(choice: unknown): Answer<string> {
    return this.#run((state) => state.resourceUrl(choice));
  }

  offerReconnect(): Answer<void> {
    return this.#run((state) => state.offerReconnect());
  }
}
