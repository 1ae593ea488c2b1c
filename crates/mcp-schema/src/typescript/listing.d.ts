export type McpToolMode = "read" | "action";

export interface McpToolSummary {
  name: string;
  method?: string;
  /** The top-level arguments, in one line. */
  signature?: string;
  title?: string;
  description?: string;
  mode: McpToolMode;
  classifiedBy: "server-annotation" | "default" | "user";
  /** Arguments that this binding limits, with the values it allows. */
  alwaysSends?: Record<string, (string | number | boolean)[]>;
}

export interface McpToolInfo extends McpToolSummary {
  inputSchema?: unknown;
  /** The tool's full TypeScript, when it is looked up by name. */
  declaration?: string;
}

export type McpToolListOptions =
  | { search: string; name?: never; names?: never }
  | { name: string; search?: never; names?: never }
  | { names: string[]; search?: never; name?: never };
