export function quantile(values, share) {
  const sorted = values.toSorted((one, other) => one - other);
  const at = (sorted.length - 1) * share;
  return (sorted[Math.floor(at)] + sorted[Math.ceil(at)]) / 2;
}

/** One row of a Markdown table. Numbers get three digits. */
export function printRow(cells) {
  const digits = (number) => (number >= 100 ? number.toFixed(0) : number.toPrecision(3));
  console.log(
    `| ${cells.map((cell) => (typeof cell === "number" ? digits(cell) : (cell ?? ""))).join(" | ")} |`,
  );
}

export function printTable(header, rows = []) {
  [header, header.map(() => "---"), ...rows].forEach(printRow);
}
