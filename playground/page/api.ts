// The commands of workspace.mjs, as the page calls them.

interface Commands {
  state(): State;
  connectSample(sample: Sample): string;
  configurator(account: string, method: string, ...args: unknown[]): unknown;
  bind(account: string, resourceUrl: string): Binding;
  binding(): Binding | undefined;
  call(tool: string, args: unknown): void;
  approve(call: number): void;
  reject(call: number): void;
}

export type Sample = "todo" | "portal";

export interface State {
  accounts: Account[];
  calls: Call[];
  received: { tool: string; args: unknown }[];
}

export interface Account {
  id: string;
  name: string;
  sample?: Sample;
}

export interface Binding {
  account: string;
  url: string;
  title: string;
  snippet: string;
  suggestedBindingName: string;
  types: string;
  tools: { name: string; description?: string; mode: "read" | "action"; inputSchema?: Schema }[];
}

export interface Schema {
  type?: unknown;
  const?: unknown;
  default?: unknown;
  enum?: unknown[];
  examples?: unknown[];
  required?: string[];
  properties?: Record<string, Schema>;
}

export interface Call {
  id: number;
  state: "read" | "pending" | "approved" | "rejected";
  prompt: { title: string; description: string };
  result?: { status: string; text?: string; message?: string; isError?: boolean };
  /** Why the last decision failed. */
  error?: string;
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
