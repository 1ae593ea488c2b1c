// Runs inside the stand-in host, for calls that JSON cannot carry to it.

const ODD_ARGUMENTS = {
  cycle() {
    const args = { title: "Loop" };
    args.self = args;
    return args;
  },
  NaN: () => ({ title: "Odd", count: NaN }),
  Infinity: () => ({ title: "Odd", counts: [Infinity] }),
  "-Infinity": () => ({ title: "Odd", range: { from: -Infinity } }),
  map: () => new Map([["title", "Milk"]]),
  deep() {
    let nested = {};
    for (let depth = 0; depth < 500; depth++) nested = { nested };
    return { title: "Deep", nested };
  },
};

export async function callWithOddArguments(host, binding, tool, kind) {
  return host.session(binding, "callTool", [tool, ODD_ARGUMENTS[kind]()]);
}

/** Adds the argument `count`, as a bigint of these digits. */
export async function callWithBigint(host, binding, tool, args, digits) {
  return host.session(binding, "callTool", [tool, { ...args, count: BigInt(digits) }]);
}

/** Makes `count` reads on one session, each after the last has been answered. */
export async function readOnOneSession(host, binding, count) {
  using session = await host.openSession(binding);
  const statuses = [];
  while (statuses.length < count) statuses.push((await session.getItem({ id: "1" })).status);
  return statuses;
}

export async function resourceOf(host, account, url) {
  return host.mount(account, url, crypto.randomUUID());
}

export async function verify(host, account) {
  const verifier = await host.account(account).getVerifier();
  await verifier.verify();
}
