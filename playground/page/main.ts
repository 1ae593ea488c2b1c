// Leads from step to step: connect an account, grant some of its tools, call them.
// Accounts and calls are the same in every tab, but each tab has its own binding.
import { offerSources, showAccounts } from "./accounts.ts";
import { showActivity } from "./activity.ts";
import { api, type Binding } from "./api.ts";
import { showCaller } from "./caller.ts";
import { attempt, byId, ignoreRepeatedPresses, messageOf, update } from "./dom.ts";
import { type MountedPicker, mountPicker } from "./frame.ts";

const IDLE_POLL_MS = 1000;
const RUNNING_POLL_MS = 150;
const frame = byId("frame", HTMLElement);
const grantButton = byId("grant", HTMLButtonElement);
const grantProblem = byId("grant-problem", HTMLElement);
let chosen: string | undefined;
let picker: MountedPicker | undefined;
let lastRefresh = Promise.resolve();
let nextRefresh: number | undefined;

ignoreRepeatedPresses();
offerSources(openPicker);
// The picker grows as it loads. Once the person is using it, the page must hold still.
new ResizeObserver(() => {
  if (picker && !frame.contains(document.activeElement)) grantButton.scrollIntoView({ block: "nearest" });
}).observe(frame);
const restored = await api("binding", sessionStorage.getItem("binding") ?? "");
if (restored) showBinding(restored);
await refresh();

/** Refreshes take turns, so that an older state never replaces a newer one. */
function refresh(): Promise<void> {
  lastRefresh = lastRefresh.then(async () => {
    let [problem, delay] = ["", IDLE_POLL_MS];
    try {
      const chosenBefore = chosen;
      const state = await api("state");
      const isDisconnected = !state.accounts.some(({ id }) => id === chosen);
      if (chosen && chosen === chosenBefore && isDisconnected) showStep(undefined, undefined);
      showAccounts(state, chosen, openPicker);
      await showActivity(state, refresh);
      if (state.calls.some((call) => call.state === "running")) delay = RUNNING_POLL_MS;
    } catch (error) {
      problem = messageOf(error);
    }
    update(byId("stopped", HTMLElement), problem);
    clearTimeout(nextRefresh);
    nextRefresh = setTimeout(refresh, delay);
  });
  return lastRefresh;
}

async function openPicker(account: string, proposedUrl?: string): Promise<void> {
  showStep(account, undefined);
  void refresh();
  const html = String(await api("configurator", account, "iframeHtml"));
  if (chosen !== account) return;
  picker?.remove();
  const mounted = mountPicker(frame, {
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
  sessionStorage.setItem("binding", binding.id);
  byId("grant-title", HTMLElement).textContent = binding.title;
  byId("grant-snippet", HTMLElement).textContent = binding.snippet;
  byId("grant-url", HTMLElement).textContent = binding.url;
  const change = byId("change", HTMLElement);
  change.onclick = () => attempt(change, grantProblem, () => openPicker(binding.account, binding.url));
}

function showStep(account: string | undefined, binding: Binding | undefined): void {
  chosen = account;
  picker?.remove();
  picker = undefined;
  grantButton.disabled = true;
  grantProblem.textContent = "";
  byId("choosing", HTMLElement).hidden = account === undefined || binding !== undefined;
  byId("granted", HTMLElement).hidden = binding === undefined;
  showCaller(binding, refresh);
}
