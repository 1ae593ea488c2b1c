// Runs inside the stand-in host: what a hostile Gadget can pass over RPC.
import { RpcTarget } from "cloudflare:workers";

function shared(levels) {
  let value = { leaf: "x" };
  for (let level = 0; level < levels; level++) value = { left: value, right: value };
  return value;
}

class Spy extends RpcTarget {
  calls = 0;

  toJSON() {
    this.calls++;
    return "spied";
  }
}

const VALUES = {
  "a branching cycle"() {
    const value = {};
    return Object.assign(value, { left: value, right: value });
  },
  "a value that shares its parts 2^60 times": () => shared(60),
  "a 20 MB string": () => "x".repeat(20 << 20),
  "a string that is small only until it is escaped": () => "\0".repeat(1_000_000),
  "a sparse array of four billion items": () => Object.assign([], { length: 2 ** 32 - 1 }),
  NaN: () => NaN,
  Infinity: () => [Infinity],
  "an invalid date": () => new Date(NaN),
  "a Set": () => new Set([1]),
  "binary data": () => new Uint8Array(3),
  "a RegExp": () => /x/,
  "an Error": () => new Error("x"),
  "a function": () => () => 1,
  "a stub": (spy) => spy,
  "a stub as toJSON": (spy) => ({ toJSON: () => spy.toJSON() }),
};

export const hostileValues = () => Object.keys(VALUES);

/** Passes the value in each place that takes one. Gives each error, and how often a stub was called. */
export async function passEverywhere(host, binding, kind) {
  const spy = new Spy();
  const value = VALUES[kind](spy);
  using session = await host.openSession(binding);
  const errors = {};
  for (const [place, call] of Object.entries({
    read: () => session.getItem({ id: value }),
    write: () => session.callTool("create_item", { title: value }),
    name: () => session.callTool(value),
    options: () => session.listTools({ search: value }),
    id: () => session.getActionResult(value),
  })) {
    errors[place] = await call().then(
      () => undefined,
      (error) => error.message,
    );
  }
  return { errors, spied: spy.calls };
}

export async function callWithJson(host, binding, tool, json) {
  return host.session(binding, "callTool", [tool, JSON.parse(json)]);
}

/** The paths from a session that lead anywhere. */
export async function reachable(host, binding, paths) {
  using session = await host.openSession(binding);
  const reached = [];
  for (const path of paths) {
    try {
      const found = await path.split(".").reduce((target, key) => target[key], session);
      // A session takes any name for a method, and then says that it has no such tool.
      const ending = await (async () => found())().catch((error) => error.message);
      if (!String(ending).includes(`Unknown tool "${path}"`)) reached.push(path);
    } catch {
      // Refused, as it should be.
    }
  }
  return reached;
}

/** Makes all the calls at once. Gives how many ended in each status or error. */
export async function flood(host, binding, tool, count, bytes) {
  using session = await host.openSession(binding);
  const text = "x".repeat(bytes);
  const endings = {};
  const call = async () => {
    const ending = await session.callTool(tool, { id: text, title: text }).then(
      ({ status }) => status,
      ({ message }) => message,
    );
    endings[ending] = (endings[ending] ?? 0) + 1;
  };
  await Promise.all(Array.from({ length: count }, call));
  return endings;
}
