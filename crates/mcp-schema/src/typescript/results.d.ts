export type McpContent =
  | { type: "text"; text: string }
  | { type: "image"; data: string; mimeType: string }
  | { type: "audio"; data: string; mimeType: string }
  | { type: "resource_link"; uri: string; name?: string; description?: string; mimeType?: string }
  | { type: "resource"; resource: { uri: string; mimeType?: string; text?: string; blob?: string } };

/** A plain number at run time. Its type tells `getActionResult` what the tool returns. */
export type McpActionId<Output> = number & { readonly __output?: Output };

/** `text` joins the text blocks of `content`. A tool that ran and reported an error is "ok" with `isError`. */
export type McpCallResult<Output = unknown> =
  | { status: "ok"; content: McpContent[]; text: string; structuredContent?: Output; isError?: boolean }
  | { status: "pending"; actionId: McpActionId<Output>; message: string }
  | { status: "rejected"; message: string }
  | { status: "failed"; message: string };
