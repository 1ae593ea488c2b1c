export type McpToolMode = "read" | "action";

export interface McpToolSummary {
  name: string;
  title?: string;
  description?: string;
  mode: McpToolMode;
  classifiedBy: "server-annotation" | "default";
  /** Arguments that this binding limits, with the values it allows. */
  alwaysSends?: Record<string, (string | number | boolean)[]>;
}

export interface McpToolInfo extends McpToolSummary {
  inputSchema?: unknown;
  /** The tool's full TypeScript, from `listTools({ name })` only. */
  declaration?: string;
}

export type McpToolListOptions = { search: string; name?: never } | { name: string; search?: never };
