// The timed loops. They run inside the stand-in host and check every answer that they get.

/** Takes actions without storing them, which keeps the host's own commits out of the timings. */
const UNSTORED = { submit: (_, admit) => admit() };

function check(condition, problem) {
  if (!condition) throw new Error(`Wrong answer: ${problem}`);
}

function checkResult(result, textLength) {
  check(result.status === "ok" && !result.isError, `status ${result.status}`);
  check(
    textLength === undefined || result.text.length === textLength,
    `${result.text.length} characters of text`,
  );
}

async function readOnce(session, { tool = "get_item", method, args = { id: "1" }, textLength }) {
  checkResult(await (method ? session[method](args) : session.callTool(tool, args)), textLength);
}

async function writeOnce(host, session, { binding, args = { title: "Milk" }, textLength }) {
  const { status, actionId } = await session.callTool("create_item", args);
  check(status === "pending", `status ${status}`);
  await host.facet(binding).applyAction(actionId);
  checkResult(await session.getActionResult(actionId), textLength);
}

/**
 * A job of 80 writes: one batch where the types offer that, and otherwise one approval for each. As in the real
 * host, each of the Gadget's calls opens a session.
 */
async function writeEighty(host, options) {
  const { binding, textLength } = options;
  const calls = Array.from({ length: 80 }, (_, n) => ({ name: "create_item", args: { title: `Item ${n}` } }));
  const approved = async (queue) => {
    const { actionId } = await inNewSession(host, options, queue);
    await host.facet(binding).applyAction(actionId);
    return inNewSession(host, options, (session) => session.getActionResult(actionId));
  };
  const results = [];
  if (options.hasBatches) results.push(...(await approved((session) => session.$batch(calls))).results);
  for (const { name, args } of options.hasBatches ? [] : calls) {
    results.push(await approved((session) => session.callTool(name, args)));
  }
  check(results.length === calls.length, `${results.length} results`);
  for (const result of results) checkResult(result, textLength);
  host.records.length = 0;
}

async function describeOnce(host, { binding, expectedTool }) {
  const { tsType } = await host.facet(binding).describe();
  const types = await host.facet(binding).getTypeScriptTypes();
  check(types.includes(tsType) && types.includes(expectedTool), "incomplete types");
}

/** Makes a loop of `count` operations in `lanes` at once. It gives how many records they left in the queue. */
const loop =
  (operation, { onOneSession = false } = {}) =>
  async (host, { count = 1, lanes = 1, ...options }) => {
    using session = onOneSession ? await host.openSession(options.binding, UNSTORED) : undefined;
    let started = 0;
    const lane = async () => {
      while (started++ < count) await operation(host, session, options);
    };
    await Promise.all(Array.from({ length: lanes }, lane));
    return host.records.splice(0).length;
  };

async function inNewSession(host, { binding }, work) {
  using session = await host.openSession(binding, UNSTORED);
  return await work(session);
}

const readInNewSession = (host, options) =>
  inNewSession(host, options, (session) => readOnce(session, options));

export const read = loop((_, session, options) => readOnce(session, options), { onOneSession: true });
export const write = loop(writeOnce, { onOneSession: true });
export const eightyWrites = loop((host, _, options) => writeEighty(host, options));
export const sessionAndRead = loop((host, _, options) => readInNewSession(host, options));
export const describe = loop((host, _, options) => describeOnce(host, options));

export const search = loop(
  async (_, session, { query, expectedTool }) => {
    const found = await session.listTools({ search: query });
    check(
      found.some(({ name }) => name === expectedTool),
      "tool not found",
    );
  },
  { onOneSession: true },
);

export const bindAndDescribe = loop(async (host, _, options) => {
  await host.mount(options.account, options.url, options.binding);
  await describeOnce(host, options);
});

export const bindAndRead = loop(async (host, _, options) => {
  await host.mount(options.account, options.url, options.binding);
  await readInNewSession(host, options);
});

export const openPicker = loop(async (host, _, { account, method }) => {
  const listed = await host.configurator(account, method, []);
  check((listed.tools ?? listed).length > 0, "no tools");
});

/** Nine reads to each write, on every binding at once, each in a new session. Gives times in ms and errors. */
export async function mixedLoad(host, bindings, seconds) {
  const end = Date.now() + seconds * 1000;
  const outcomes = bindings.map(async (binding) => {
    const [times, errors] = [[], []];
    for (let turn = 0; Date.now() < end; turn++) {
      const began = Date.now();
      const work = (session) =>
        turn % 10 === 9 ? writeOnce(host, session, { binding }) : readOnce(session, {});
      await inNewSession(host, { binding }, work).catch((error) => errors.push(error.message));
      times.push(Date.now() - began);
      host.records.length = 0;
    }
    return { times, errors };
  });
  return Promise.all(outcomes);
}
