// The least arguments that a schema asks for, so that an action gets past validation.

/** Strings hold a letter that is not ASCII, so that validation leaves their `pattern` to the server. */
const FILLER = "é";

export function exampleOf(schema, root = schema) {
  const { type, properties = {}, required = [], ...rest } = flattened(schema, root);
  if ("const" in rest) return rest.const;
  if (rest.enum?.length) return rest.enum[0];
  switch ([type].flat()[0]) {
    case "string":
      return FILLER.repeat(Math.max(1, rest.minLength ?? 0));
    case "integer":
    case "number":
      return rest.minimum ?? (rest.exclusiveMinimum ?? 0) + 1;
    case "boolean":
      return true;
    case "null":
      return null;
    case "array":
      return Array.from({ length: rest.minItems ?? 0 }, (_, index) => {
        const item = rest.prefixItems?.[index] ?? rest.items?.[index] ?? rest.items;
        return exampleOf(item, root);
      });
    default: {
      const names = new Set([...required, ...Object.keys(properties).slice(0, rest.minProperties ?? 0)]);
      return Object.fromEntries([...names].map((name) => [name, exampleOf(properties[name], root)]));
    }
  }
}

/** Merges in the `$ref`, every part of `allOf`, and the first branch of a union. */
function flattened(schema, root) {
  if (typeof schema !== "object" || schema === null) return {};
  const { $ref, allOf = [], anyOf = [], oneOf = [], ...own } = schema;
  const [, ...steps] = $ref?.split("/") ?? [];
  const target = $ref && steps.reduce((parent, step) => parent?.[step], root);
  const parts = [target, ...allOf, anyOf[0], oneOf[0]].map((part) => flattened(part, root));
  return parts.reduce(
    (merged, part) => ({
      ...part,
      ...merged,
      properties: { ...merged.properties, ...part.properties },
      required: [merged.required, part.required].filter(Array.isArray).flat(),
    }),
    own,
  );
}
