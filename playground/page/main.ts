// Leads from step to step: connect an account, grant some of its tools, call them.
import { showActivity } from "./activity.ts";
import { type Account, api, type Binding } from "./api.ts";
import { showCaller } from "./caller.ts";
import { attempt, byId, element, messageOf, update } from "./dom.ts";
import { type MountedPicker, mountPicker } from "./frame.ts";

const POLL_MS = 1000;
const grantButton = byId("grant", HTMLButtonElement);
const connectProblem = byId("connect-problem", HTMLElement);
const grantProblem = byId("grant-problem", HTMLElement);
const accountButtons = new Map<string, HTMLElement>();
let selected: string | undefined;
let picker: MountedPicker | undefined;
/** Set while the connect page is open in another tab, so that its account is selected when it arrives. */
let awaitingAccount = false;

for (const sample of ["todo", "portal"] as const) {
  const button = byId(`sample-${sample}`, HTMLElement);
  button.onclick = () =>
    attempt(button, connectProblem, async () => {
      const account = await api("connectSample", sample);
      accountButtons.set(account, button);
      await openPicker(account);
    });
}
byId("any-server", HTMLElement).onclick = () => {
  awaitingAccount = true;
};

await poll();
const restored = await api("binding");
if (restored) showBinding(restored);

async function poll(): Promise<void> {
  const problem = await refresh().then(() => "", messageOf);
  update(byId("stopped", HTMLElement), problem);
  setTimeout(poll, POLL_MS);
}

async function refresh(): Promise<void> {
  const state = await api("state");
  for (const account of state.accounts) if (!accountButtons.has(account.id)) addAccount(account);
  showActivity(state, refresh);
}

function addAccount({ id, name, sample }: Account): void {
  if (sample) return void accountButtons.set(id, byId(`sample-${sample}`, HTMLElement));
  const button = element(
    "button",
    { className: "source" },
    element("b", {}, name),
    element("small", {}, "Connected"),
  );
  button.onclick = () => attempt(button, connectProblem, () => openPicker(id));
  accountButtons.set(id, button);
  byId("sources", HTMLElement).append(button);
  if (awaitingAccount) button.click();
  awaitingAccount = false;
}

async function openPicker(account: string, proposedUrl?: string): Promise<void> {
  showStep(account, undefined);
  const html = String(await api("configurator", account, "iframeHtml"));
  if (selected !== account) return;
  picker?.remove();
  const mounted = mountPicker(byId("frame", HTMLElement), {
    html,
    proposed: proposedUrl ? { resourceUrl: proposedUrl, resourceUrlPattern: "https://*" } : null,
    callUi: (method, args) => api("configurator", account, method, ...args),
    onReady: (ready) => void (grantButton.disabled = !ready),
  });
  picker = mounted;
  grantButton.onclick = () =>
    attempt(grantButton, grantProblem, async () => {
      showBinding(await api("bind", account, await mounted.collect()));
      byId("tool", HTMLElement).focus();
    });
}

function showBinding(binding: Binding): void {
  showStep(binding.account, binding);
  byId("grant-title", HTMLElement).textContent = binding.title;
  byId("grant-snippet", HTMLElement).textContent = binding.snippet;
  byId("grant-url", HTMLElement).textContent = binding.url;
  const change = byId("change", HTMLElement);
  change.onclick = () => attempt(change, grantProblem, () => openPicker(binding.account, binding.url));
}

function showStep(account: string, binding: Binding | undefined): void {
  selected = account;
  for (const [id, button] of accountButtons) button.ariaCurrent = String(id === account);
  picker?.remove();
  picker = undefined;
  grantButton.disabled = true;
  grantProblem.textContent = "";
  byId("choosing", HTMLElement).hidden = binding !== undefined;
  byId("granted", HTMLElement).hidden = binding === undefined;
  showCaller(binding, refresh);
}
