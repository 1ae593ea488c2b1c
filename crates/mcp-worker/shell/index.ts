// The exports of both Workers. The host stores these names, so they are a format.
export {
  GatekeeperUserImpl,
  GatekeeperVendor,
  McpPortalVerifier,
  McpVerifier,
  pages as default,
} from "./entrypoints.ts";
export { McpAccount, McpGatekeeperImpl } from "./objects.ts";
