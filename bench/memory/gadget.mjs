// The Gadgets of the memory loads. They run inside the stand-in host, so that no payload has to reach Node.
// Each gives how many of its calls ended in each status or error.

async function tally(host, calls) {
  const endings = {};
  for (const { value, reason } of await Promise.allSettled(calls)) {
    const ending = value ?? reason.message;
    endings[ending] = (endings[ending] ?? 0) + 1;
  }
  // Node needs only the callbacks, and the prompts would be most of what it is sent.
  host.records = host.records.filter(([list]) => list === "callbacks");
  return endings;
}

function endingOf({ status, text, truncated }, textLength) {
  if (truncated) return "truncated";
  return textLength === undefined || text.length === textLength
    ? status
    : `${text.length} characters of text`;
}

async function inSession(host, binding, work) {
  using session = await host.openSession(binding);
  return await work(session);
}

const onEach = (bindings, count, call) =>
  bindings.flatMap((binding) => Array.from({ length: count }, (_, index) => call(binding, index)));

/** `count` reads on each binding, all at once. */
export function read(host, bindings, { count = 1, argumentBytes = 1, textLength } = {}) {
  const args = { id: "x".repeat(argumentBytes) };
  const readOnce = async (session) => endingOf(await session.callTool("get_item", args), textLength);
  return tally(
    host,
    onEach(bindings, count, (binding) => inSession(host, binding, readOnce)),
  );
}

/** `count` writes on each binding, one after another. They are left waiting. */
export async function queue(host, bindings, { count = 1, argumentBytes = 1 } = {}) {
  const args = { title: "x".repeat(argumentBytes) };
  const queueOnce = async (session) => endingOf(await session.callTool("create_item", args));
  const endings = [];
  for (const binding of onEach(bindings, count, (each) => each)) {
    endings.push(await inSession(host, binding, queueOnce));
  }
  return tally(host, endings);
}

/** Approves the first `count` actions of each binding, all at once. */
export function approve(host, bindings, { count = 1 } = {}) {
  return tally(
    host,
    onEach(bindings, count, (binding, index) => host.approve(binding, index + 1).then(() => "ok")),
  );
}

/** Reads the result of each binding's first action `count` times, all at once. */
export function readResult(host, bindings, { count = 1, textLength } = {}) {
  const readOnce = async (session) => endingOf(await session.getActionResult(1), textLength);
  return tally(
    host,
    onEach(bindings, count, (binding) => inSession(host, binding, readOnce)),
  );
}

export function openPickers(host, accounts) {
  const open = async (account) =>
    (await host.configurator(account, "listTools", [])).complete ? "ok" : "cut";
  return tally(host, accounts.map(open));
}
