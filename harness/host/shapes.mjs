// The types that Cloudflare OS checks. Unknown properties pass; missing, mistyped and null ones do not.

const is = (expected, test) => (value, path) => {
  if (!test(value)) throw new TypeError(`${path} must be ${expected}, not ${JSON.stringify(value)}.`);
};
const optional = (check) => (value, path) => value === undefined || check(value, path);
const plain = is("a plain object", (value) => value?.constructor === Object);
const object = (shape) => (value, path) => {
  plain(value, path);
  for (const [key, check] of Object.entries(shape)) check(value[key], `${path}.${key}`);
};
const list = (check) => (value, path) => {
  is("an array", Array.isArray)(value, path);
  value.forEach((item, index) => check(item, `${path}[${index}]`));
};

const string = is("a string", (value) => typeof value === "string");
const boolean = is("a boolean", (value) => typeof value === "boolean");
const described = {
  title: string,
  description: string,
  fields: optional(list(object({ label: string, kind: string }))),
};

const SHAPES = {
  actionId: is("an integer", Number.isInteger),
  expiresAt: optional(is("a Date", (value) => value instanceof Date)),
  account: object({
    displayName: optional(string),
    uniqueName: optional(string),
    avatar: object({ url: string }),
  }),
  resource: object({
    url: string,
    title: string,
    snippet: string,
    suggestedBindingName: is("an identifier", (value) => /^[A-Za-z_$][\w$]*$/.test(value ?? "")),
    tsType: string,
  }),
  observation: object({
    ...described,
    prohibitAllSharing: optional(boolean),
    excludeObservers: optional(list(string)),
  }),
  action: object({
    ...described,
    implementsRevert: boolean,
    awaitDecision: optional(boolean),
    autoApprovable: optional(boolean),
    descriptionIsComplete: optional(boolean),
    actionKind: optional(object({ tag: string, label: string })),
  }),
};

/** Returns `value` if it has the named shape, and throws otherwise. */
export function checked(shape, value) {
  SHAPES[shape](value, shape);
  return value;
}
