// The commands of workspace.mjs, as the page calls them.

interface Commands {
  state(): State;
  card(call: number): Call | undefined;
  connectSample(sample: Sample): string;
  disconnect(account: string): void;
  configurator(account: string, method: string, ...args: unknown[]): unknown;
  bind(account: string, resourceUrl: string): Binding;
  binding(id: string): Binding | undefined;
  listTools(binding: string, options: { search: string } | { name: string }): Tool[];
  /** Arguments travel as they were typed, so that no number changes on the way. Gives the call's id. */
  callTool(binding: string, tool: string, typedArguments: string): number;
  batch(binding: string, typedCalls: string): number;
  approve(call: number): void;
  alwaysApprove(call: number): void;
  reject(call: number): void;
}

export type Sample = "todo" | "portal";

export interface State {
  accounts: Account[];
  /** How each visit to the connect page ended, oldest first. */
  connects: { account: string; isNew: boolean }[];
  /** Those that wait come first, and then the newest. */
  calls: { id: number; version: string; state: Call["state"] }[];
  received: { tool: string; args: unknown }[];
}

export interface Account {
  id: string;
  name: string;
  address: string;
  sample?: Sample;
  isExpired: boolean;
}

export interface Binding {
  id: string;
  name: string;
  account: string;
  url: string;
  title: string;
  snippet: string;
  types: string;
  tools: Tool[];
}

export interface Tool {
  name: string;
  description?: string;
  mode: "read" | "action";
  inputSchema?: Schema;
  alwaysSends?: Record<string, unknown[]>;
}

export interface Schema {
  type?: unknown;
  const?: unknown;
  default?: unknown;
  minimum?: unknown;
  enum?: unknown[];
  examples?: unknown[];
  required?: string[];
  properties?: Record<string, Schema>;
}

export interface Call {
  state:
    | "read"
    | "waiting"
    | "running"
    | "retryable"
    | "approved"
    | "approvedByRule"
    | "partial"
    | "rejected"
    | "failed"
    | "unknown";
  /** Whether the host still has it in its queue, as it does after a failure too. */
  isWaiting: boolean;
  /** Present if a rule may approve it. */
  rule?: "offered" | "set";
  prompt: { title: string; description: string };
  result: Result;
  error?: string;
}

/** What the Gadget receives. */
export interface Result {
  status: "ok" | "pending" | "rejected" | "failed" | "skipped";
  text?: string;
  message?: string;
  isError?: boolean;
  content?: (Block | null)[];
  results?: Result[];
  progress?: { progress: number; total?: number; message?: string };
}

/** It is the server's, and is passed on unchecked. */
export interface Block {
  type?: unknown;
  text?: unknown;
  mimeType?: unknown;
  data?: unknown;
}

export async function api<Name extends keyof Commands>(
  name: Name,
  ...args: Parameters<Commands[Name]>
): Promise<ReturnType<Commands[Name]>> {
  const response = await fetch(`api/${name}`, { method: "POST", body: JSON.stringify(args) }).catch(() => {
    throw new Error("The playground has stopped. Start it again and open the new address.");
  });
  if (!response.ok) throw new Error(await response.text());
  const { value, error } = await response.json();
  if (error !== undefined) throw new Error(error);
  return value;
}
