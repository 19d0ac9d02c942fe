// What the viewer is given. The shapes mirror the types of the same names in the crates `store` and `trace`.

/** As `report::Viewer` writes it. */
export interface Subject {
  attempt: Attempt;
  /** The address of each file that the attempt names, if it is still there. */
  files: Record<string, string>;
  /** A sentence for each of the attempt's heals. */
  heals: string[];
  /** A sentence for each step that is a screenshot. */
  headlines: (string | null)[];
  /** Of a proof's run: the sabotage that the flow did not notice. */
  missed: string | null;
  /** Where to post a step's new target. */
  retarget: string | null;
}

export interface Attempt {
  steps: StepRecord[];
  unreached: number;
  heals?: { step: number; signing_in?: string }[];
  failure: Failure | null;
  later_failures?: Failure[];
  error: string | null;
  trace?: string;
  video?: string;
  differences?: Difference[];
  uncaught_errors: string[];
  console_errors: string[];
  failed_requests: string[];
  unplanned_dialogs: string[];
}

export interface StepRecord {
  description: string;
  intent: string | null;
  depth: number;
  millis: number;
  frame: string | null;
  screenshot: string | null;
  comparison?: Comparison;
  console?: string[];
  requests?: string[];
}

export interface Comparison {
  outcome: string;
  baseline: string;
  expected: string | null;
  difference: string | null;
  differences: { description: string }[];
  proposed_masks: string[];
}

export interface SourcePlace {
  path: string;
  line: number;
  text: string;
}

export interface Failure {
  step: number;
  place: SourcePlace;
  used_from: SourcePlace[];
  awaited: string;
  message: string;
  help: string | null;
  not_healed?: string;
  candidates: { kind: string; items: string[] } | null;
  page_says?: string[];
  url: string | null;
  screenshot: string | null;
}

export interface Difference {
  kind: string;
  step: number;
  text: string;
  request?: number;
  is_slight?: boolean;
}

export interface Trace {
  format: number;
  unique: string;
  test_id_attribute: string;
  steps: TracedStep[];
  requests: TracedRequest[];
  socket_messages: SocketMessage[];
  console: ConsoleLine[];
  snapshots: SavedDocument[];
  resources: Record<string, Resource>;
  sources: Record<string, string>;
  cut: string[];
}

export interface TracedStep {
  written: string;
  path: string;
  line: number;
  person: string | null;
  began: number;
  millis: number;
  has_failed: boolean;
  waits: { reason: string; millis: number }[];
  outline: { url: string; text: string; elements: Pair[] } | null;
  before: number | null;
  after: number | null;
}

export type Pair = [string, string];

export interface TracedRequest {
  step: number;
  method: string;
  url: string;
  kind: string;
  sent: number;
  answered: number | null;
  ended: number | null;
  status: number | null;
  error: string | null;
  media_type: string;
  size: number | null;
  request_headers: Pair[];
  response_headers: Pair[];
  request_body: TracedBody | null;
  response_body: TracedBody | null;
}

export interface TracedBody {
  text: string;
  is_cut: boolean;
}

export interface SocketMessage {
  step: number;
  at: number;
  url: string;
  is_sent: boolean;
  body: TracedBody;
}

export interface ConsoleLine {
  step: number;
  at: number;
  level: string;
  text: string;
}

export interface SavedDocument {
  url: string;
  base: string;
  width: number;
  height: number;
  is_quirky: boolean;
  is_dark: boolean;
  sheets: string[];
  root: SavedElement;
}

export type SavedNode = string | SavedElement;

export interface SavedElement {
  tag: string;
  namespace?: string;
  attributes?: Pair[];
  children?: SavedNode[];
  shadow?: { children: SavedNode[]; sheets: string[] };
  frame?: SavedDocument;
  resource?: string;
  value?: string;
  is_chosen?: boolean;
  scroll?: [number, number];
  top_layer?: 'modal' | 'popover';
  is_target?: boolean;
  states?: string[];
  density?: number;
}

export interface Resource {
  media_type: string;
  text?: string;
  base64?: string;
}
