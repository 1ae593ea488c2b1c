// What a person and their Gadget do in each scenario, through the Worker's pages and RPC methods alone.
import assert from "node:assert/strict";

/** Far more than the suite allows, so that the limit it sees is the gatekeeper's. */
const MOST_RECONNECTS = 10;

const eachTool = (tools) =>
  tools.map(({ name, inputSchema }) => ({
    name,
    arguments: Object.fromEntries((inputSchema?.required ?? []).map((argument) => [argument, "text"])),
  }));
const CALLS = {
  tools_call: () => [{ name: "add_numbers", arguments: { a: 2, b: 3 } }],
  "http-custom-headers": (_, context) => context.toolCalls,
  "json-schema-ref-no-deref": () => [],
  "json-schema-2020-12-preservation": (tools) => {
    const schema = tools.find(({ name }) => name === "json_schema_2020_12_tool").inputSchema;
    return [{ name: "json_schema_echo", arguments: { schema } }];
  },
};

export async function actAsUser(rig, { scenario, url, context }) {
  const { client_id, client_secret } = context;
  const fields = client_id ? { client_id, client_secret } : {};
  const account = await rig.connect(url, fields);

  /** Reconnects whenever the host has been told to offer that. */
  async function signedIn(work) {
    for (let reconnects = 0; ; reconnects++) {
      try {
        return await work();
      } catch (error) {
        const told = rig.callbacks.findLast((call) => call.account === account).method;
        if (told !== "credentialsExpired" || reconnects === MOST_RECONNECTS) throw error;
        await rig.reconnect(account, url, fields);
      }
    }
  }

  const binding = await signedIn(() => rig.bind(account, url));
  const tools = await signedIn(() => rig.session(binding, "listTools"));
  for (const call of (CALLS[scenario] ?? eachTool)(tools, context)) {
    let result = await signedIn(() => rig.call(binding, call.name, call.arguments));
    if (result.status === "pending") {
      await signedIn(() => rig.approve(binding, result.actionId));
      result = await rig.result(binding, result.actionId);
    }
    assert.equal(result.status, "ok");
  }
}
