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
  /** Makes the next answers come from a new listing, not from the one kept for a minute. */
  listAgain(): Promise<void>;
  listTools(server?: string): Promise<Listing>;
  /** Throws on a choice that could not be bound. */
  preview(request: PreviewRequest): Promise<Preview>;
  /** `null` for a pattern or another endpoint. Throws on a bad grant. */
  readChoice(resourceUrl: string): Promise<Choice | null>;
  resourceUrl(choice: Choice): Promise<string>;
  /** Gives the URL with a key that takes the permissions into one binding. */
  permit(resourceUrl: string, request: PermitRequest): Promise<string>;
  /** Makes the host offer Reconnect for the account. */
  offerReconnect(): Promise<void>;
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
  maxLimitChars: number;
  /** 0 if permissions are turned off. */
  maxPermittedTools: number;
  /** The first and last code point of each range of characters that a reader cannot see. */
  invisible: [number, number][];
}

export interface Server {
  id: string;
  name: string;
  enabled: boolean;
}

export interface Listing {
  /** Changes when the server's list does. */
  version: string;
  /** Changes when a tool's name or hints do. */
  revision: string;
  complete: boolean;
  /** Whether any tool has any hint. */
  annotated: boolean;
  tools: Tool[];
  /** Those that can be limited. */
  arguments: ArgumentUse[];
}

export interface Tool {
  name: string;
  title: string;
  summary: string;
  mode: "read" | "action";
  destructive: boolean;
}

export interface PreviewRequest {
  /** If it has `tools`, even none, each tool is judged as if it were ticked. */
  choice: Choice;
  query: string;
  /** Of the listing that the picker holds. */
  version: string;
}

export interface Preview {
  /** Present if the picker's listing is out of date. The other fields then refer to this one. */
  listing?: Listing;
  /** One for each tool of the listing. */
  verdicts: Verdicts[];
  /** Positions in the listing, best first. Absent if the query has nothing to search for. */
  matches?: number[];
}

/** A rule of the person's may approve the tool, or it only reads. */
export type Permission = "rule" | "read";

export interface PermitRequest {
  rules: string[];
  reads: string[];
  /** Of the listing that the person saw. The request fails if that has changed. */
  revision: string;
}

/** The verdict on a tool without a permission, and on an action with each of them. */
export type Verdicts = { plain: Verdict } & Partial<Record<Permission, Verdict>>;

/** What a choice makes of one tool. */
export interface Verdict {
  /** What keeps the tool out, whether or not it is ticked. */
  exclusion?: Exclusion;
  /** Limited arguments that the tool does not require, and so might ignore. */
  optional?: string[];
  refused?: RefusedValue[];
  runsUnasked?: true;
  preApprovable?: true;
}

/** A limit's value that the tool's schema forbids. */
export interface RefusedValue {
  argument: string;
  value: string;
  fault: string;
}

export type Exclusion = { why: "notRead" } | { why: "badHeaders" } | ({ why: "unlimitable" } & Misfit);

/** A limit that a tool cannot be held to. */
export type Misfit = { argument: string } & (
  | { problem: "missing" }
  | { problem: "optional" }
  | { problem: "wrongType"; value: string; scalar: Scalar }
  | { problem: "tooLarge"; value: string }
);

export type Scalar = "string" | "integer" | "number" | "boolean";

/** The tools that have an argument, by their positions in the listing. */
export interface ArgumentUse {
  name: string;
  requiredBy: number[];
  optionalIn: number[];
}

export interface Choice {
  server?: string;
  /** Absent means all tools, now and later. Empty grants nothing. */
  tools?: string[];
  readOnly: boolean;
  askAll: boolean;
  limits: Limit[];
}

export type Narrowing = Pick<Choice, "readOnly" | "askAll" | "limits">;

export interface Limit {
  argument: string;
  values: string[];
}
