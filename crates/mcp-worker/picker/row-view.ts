// How one row looks: its name, a line of detail, and the badge that is also the control for its permission.
import type { Permission, Verdict } from "./contract.ts";
import { type Content, element } from "./dom.ts";
import type { Row } from "./row.ts";
import { code, exclusionNote, literal, optionalNote, prose } from "./wording.ts";

const PERMISSION_LABELS: Record<Permission, string> = {
  rule: "Allow “Always approve”",
  read: "It only reads",
};

export function rowCells(row: Row, onPermit: (permission: Permission | undefined) => void): Content {
  const { name, title } = row.tool;
  const heading: Content = [code(name)];
  if (!name.endsWith(title)) heading.push(" ", element("bdi", {}, prose(title)));
  return [
    element("span", { className: "tick" }),
    element("div", { className: "name", role: "gridcell", title: literal(name) }, ...heading),
    detail(row),
    element(
      "div",
      { className: "verdict", role: "gridcell" },
      row.offers.length ? control(row, onPermit) : badge(row),
    ),
  ];
}

function detail(row: Row): HTMLElement {
  const note = caveat(row);
  const warns = note && (row.ticked || !row.exclusion);
  const content = note ?? [prose(row.tool.summary)];
  if (row.tool.destructive && row.tool.mode === "action" && !row.exclusion)
    content.unshift(element("b", { className: "destructive" }, "Destructive."), " ");
  const cell = element("div", { className: warns ? "detail warn" : "detail", role: "gridcell" }, ...content);
  cell.title = cell.textContent;
  return cell;
}

function caveat({ exclusion, refused, optional, permission, tool }: Row): Content | undefined {
  if (exclusion) return exclusionNote(exclusion);
  if (permission && tool.destructive) return ["It may delete or overwrite data without asking you."];
  if (refused?.[0]) return [`Would refuse the limit (${prose(refused[0].fault)}).`];
  return optional && optionalNote(optional);
}

function badge(verdict: Verdict): HTMLElement {
  if (verdict.exclusion) return element("span", { className: "badge" }, "Left out");
  if (verdict.runsUnasked) return element("span", { className: "badge unasked" }, "Runs without asking");
  return element("span", { className: "badge asks" }, withoutPermission(verdict));
}

function control(row: Row, onPermit: (permission: Permission | undefined) => void): HTMLElement {
  const tone = row.permission ? "permitted" : row.exclusion ? "" : "asks";
  const menu = element(
    "select",
    { className: `badge ${tone}`, ariaLabel: `Permission for ${literal(row.tool.name)}` },
    new Option(withoutPermission(row.plain), "ask"),
    ...row.offers.map((offer) => new Option(PERMISSION_LABELS[offer], offer)),
  );
  menu.value = row.permission ?? "ask";
  menu.onchange = () => onPermit(row.offers.find((offer) => offer === menu.value));
  return menu;
}

function withoutPermission({ exclusion, preApprovable }: Verdict): string {
  if (exclusion) return "Left out";
  return preApprovable ? "Ask, or follow a rule" : "Ask each time";
}
