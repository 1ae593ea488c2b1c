// The Gadget's side of a call. It runs inside the stand-in host, because JSON could not carry a bigint there.

export function callTool(host, binding, tool, typedArguments) {
  return host.session(binding, "callTool", [tool, parseExactly(typedArguments.trim() || "{}")]);
}

export function batch(host, binding, typedCalls) {
  return host.session(binding, "$batch", [parseExactly(typedCalls)]);
}

function parseExactly(text) {
  try {
    return JSON.parse(text, (_key, value, { source }) =>
      typeof value === "number" ? exactNumber(value, source) : value,
    );
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw new Error(`The arguments are not JSON: ${error.message}`, { cause: error });
  }
}

/** A long integer keeps its digits as a bigint. Any other number that parsing would change is refused. */
function exactNumber(parsed, typed) {
  if (/^-?\d+$/.test(typed)) return Number.isSafeInteger(parsed) ? parsed : BigInt(typed);
  if (Number.isFinite(parsed) && significantDigits(String(parsed)) === significantDigits(typed))
    return parsed;
  throw new Error(`JavaScript would turn ${typed} into ${parsed}, so nothing was sent.`);
}

function significantDigits(number) {
  const [mantissa] = number.split(/e/i);
  return mantissa.replace(/\D/g, "").replace(/^0+|0+$/g, "");
}
