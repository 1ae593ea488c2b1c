// A stand-in for the Cloudflare OS host. It relies on the gatekeeper contract and nothing else.
import { hostOf } from "./host.mjs";

export { ConnectCallback, NewerConnectCallback } from "./callbacks.mjs";
export { Host } from "./host.mjs";
export { Loopback } from "./loopback.mjs";

export default {
  fetch(request, env) {
    if (new URL(request.url).pathname !== "/rig") return env.PAGES.fetch(request);
    // Any web page can post to loopback, and a command can approve an action.
    if (request.headers.get("authorization") !== `Bearer ${env.TOKEN}`) {
      return new Response("The token is missing or wrong.", { status: 403 });
    }
    return hostOf(env).fetch(request);
  },
};
