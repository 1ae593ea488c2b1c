import { sampleTools } from "../../harness/index.mjs";
import { rigForTest, serve, tool } from "./fixtures.mjs";

export const SHOP = [...sampleTools(), tool("set_name", { destructiveHint: false, idempotentHint: true })];

/** A portal in front of the servers `shop` and `wiki`. */
export const servePortal = (t, options) =>
  serve(t, { portal: { shop: SHOP, wiki: sampleTools() }, ...options });

/** A portal, and a portal Worker that is set up for it. Both last as long as the test `t`. */
export async function deploy(t, vars, options) {
  const portal = await servePortal(t, options);
  const rig = await rigForTest(t, { worker: "portal", vars: { MCP_PORTAL_URL: portal.url, ...vars } });
  return { portal, rig };
}

/** A new account, and its binding of the server `shop`. */
export async function bindShop(rig, portal) {
  const account = await rig.connect();
  const binding = await rig.bind(account, `${portal.url}#server=shop`);
  return {
    account,
    binding,
    read: () => rig.session(binding, "shopGetItem", { id: "1" }),
    queue: async (name = "shop_create_item") => (await rig.call(binding, name, { title: "Milk" })).actionId,
  };
}

/** The distinct values that a header has had in these requests. */
export const valuesOf = (header, requests) => [...new Set(requests.map(({ headers }) => headers[header]))];
