export type McpContent =
  | { type: "text"; text: string }
  | { type: "image"; data: string; mimeType: string }
  | { type: "audio"; data: string; mimeType: string }
  | { type: "resource_link"; uri: string; name?: string; description?: string; mimeType?: string }
  | { type: "resource"; resource: { uri: string; mimeType?: string; text?: string; blob?: string } };

export type McpActionId<Output> = number & { readonly __output?: Output };

export interface McpOk<Output = unknown> {
  status: "ok";
  content: McpContent[];
  text: string;
  structuredContent?: Output;
  isError?: boolean;
  truncated?: { keptBytes: number; totalBytes: number };
  results?: (McpOk | { status: "failed" | "skipped"; message: string })[];
}

export type McpCallResult<Output = unknown> =
  | McpOk<Output>
  | {
      status: "pending";
      actionId: McpActionId<Output>;
      message: string;
      phase: "awaiting" | "running";
      progress?: { progress: number; total?: number; message?: string };
    }
  | { status: "rejected"; message: string }
  | { status: "failed"; message: string; results?: McpOk["results"] };
