// What the picker can ask of the host and of its Worker, and what the host asks of it.

export const MIN_FRAME_HEIGHT = 80;

/** The most that the host lets the frame grow, in pixels. */
export function maxFrameHeight(viewportHeight: number): number {
  return Math.max(MIN_FRAME_HEIGHT, Math.min(720, viewportHeight - 120));
}

export interface Host {
  /** Refuses more than 120 calls a minute. */
  readonly gatekeeper: Gatekeeper;
  getInitialResource(): Promise<ProposedResource | null>;
  resize(height: number, layoutHeight: number): void;
  setSelectionReady(ready: boolean): void;
  forwardScroll(deltaX: number, deltaY: number): void;
}

export interface Frame {
  collectResourceUrl(): Promise<string>;
  updateViewport(frameTop: number, viewportHeight: number): void;
  windowResized(): void;
}

/** Implemented by the Worker. Every error carries a message fit to show. */
export interface Gatekeeper {
  describe(): Promise<Account>;
  listServers(): Promise<Server[]>;
  listTools(server?: string): Promise<Listing>;
  /** `null` for a pattern or another endpoint. Throws on a bad grant. */
  readChoice(resourceUrl: string): Promise<Choice | null>;
  resourceUrl(choice: Choice): Promise<string>;
}

export interface ProposedResource {
  resourceUrl: string;
  resourceUrlPattern: string;
}

export interface Account {
  name: string;
  /** For display: secrets are masked. */
  endpoint: string;
  portal: boolean;
  maxNamedTools: number;
  maxLimitedArguments: number;
  maxLimitValues: number;
}

export interface Server {
  id: string;
  name: string;
  enabled: boolean;
}

export interface Listing {
  complete: boolean;
  tools: Tool[];
  /** Best first. */
  sharedArguments: ArgumentUse[];
}

export interface Tool {
  name: string;
  title: string;
  summary: string;
  mode: "read" | "action";
  autoApprovable: boolean;
  /** Only those that can be limited. */
  arguments: { name: string; scalar: Scalar; required: boolean }[];
}

export type Scalar = "string" | "integer" | "number" | "boolean";

export interface ArgumentUse {
  name: string;
  tools: number;
}

export interface Choice {
  server?: string;
  /** Absent means all tools, now and later. Empty grants nothing. */
  tools?: string[];
  readOnly: boolean;
  askAll: boolean;
  limits: Limit[];
}

export interface Limit {
  argument: string;
  values: string[];
}
