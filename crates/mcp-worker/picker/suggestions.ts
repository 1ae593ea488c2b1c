// The arguments that are worth limiting, and how many tools would be left if each one were.
import type { ArgumentUse } from "./contract.ts";
import type { Row } from "./row.ts";

export interface Suggestion {
  name: string;
  tools: number;
  /** Further tools in which it is optional. They fit only under "Chosen tools". */
  ifChosen: number;
}

/** `rows` has one for each tool of the listing. The suggestions that keep the most tools come first. */
export function suggestionsOf(uses: ArgumentUse[], rows: Row[], isNamed: boolean): Suggestion[] {
  const hasGrant = rows.some(({ granted }) => granted);
  const counts = rows.map(({ granted, exclusion }) => (hasGrant ? granted : !exclusion));
  const among = (positions: number[]) => positions.filter((position) => counts[position]).length;
  return uses
    .map(({ name, requiredBy, optionalIn }) =>
      isNamed
        ? { name, tools: among(requiredBy) + among(optionalIn), ifChosen: 0 }
        : { name, tools: among(requiredBy), ifChosen: among(optionalIn) },
    )
    .filter(({ tools, ifChosen }) => tools + ifChosen > 0)
    .toSorted((a, b) => b.tools - a.tools || b.ifChosen - a.ifChosen);
}
