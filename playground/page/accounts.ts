// The first step: the samples, the connect page, and a row for each account that came from it.
import { type Account, api, type State } from "./api.ts";
import { attempt, byId, element } from "./dom.ts";

type Choose = (account: string) => Promise<void>;

const problem = byId("connect-problem", HTMLElement);
let shown = "";
let connectsSeen = 0;
/** Set while this tab's connect page is open, so that its account is chosen when it arrives. */
let isAwaitingAccount = false;

export function offerSources(choose: Choose): void {
  for (const sample of ["todo", "portal"] as const) {
    const button = byId(`sample-${sample}`, HTMLElement);
    button.onclick = () => attempt(button, problem, async () => choose(await api("connectSample", sample)));
  }
  byId("any-server", HTMLElement).onclick = () => void (isAwaitingAccount = true);
}

export function showAccounts(
  { accounts, connects }: State,
  chosen: string | undefined,
  choose: Choose,
): void {
  const list = byId("accounts", HTMLElement);
  if (shown !== JSON.stringify(accounts)) {
    shown = JSON.stringify(accounts);
    problem.textContent = "";
    // A sample has its tile, and needs a row only to be reconnected.
    const listed = accounts.filter(({ sample, isExpired }) => !sample || isExpired);
    list.replaceChildren(...listed.map((account) => row(account, choose)));
  }
  for (const { id, sample } of accounts) {
    byId(sample ? `sample-${sample}` : `account-${id}`, HTMLElement).ariaCurrent = String(id === chosen);
  }

  const [ending] = connects.slice(connectsSeen).slice(-1);
  connectsSeen = connects.length;
  const account = accounts.find(({ id }) => id === ending?.account);
  if (!isAwaitingAccount || !ending || !account) return;
  isAwaitingAccount = false;
  if (ending.isNew) return void attempt(list, problem, () => choose(account.id));
  const advice = account.isExpired
    ? "Press Reconnect to renew it."
    : "For a second account, give it a label on the connect page.";
  problem.textContent = `You have an account on ${account.name} already, so the new sign-in was dropped. ${advice}`;
}

function row({ id, name, address, isExpired }: Account, choose: Choose): HTMLElement {
  const tile = element(
    "button",
    { id: `account-${id}`, className: "source" },
    element("b", {}, name),
    element("small", {}, address),
  );
  tile.onclick = () => attempt(tile, problem, () => choose(id));
  const disconnect = element("button", {}, "Disconnect");
  disconnect.onclick = () => attempt(disconnect, problem, () => api("disconnect", id));
  const reconnect = () => void open(`connect?account=${id}`, "_blank", "noopener");
  const status = isExpired
    ? [
        element("span", { className: "badge bad" }, "Expired"),
        element("button", { className: "primary", onclick: reconnect }, "Reconnect"),
      ]
    : [element("span", { className: "badge unasked" }, "Connected")];
  return element("li", { className: "row" }, tile, ...status, disconnect);
}
