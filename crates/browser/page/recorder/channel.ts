// The recorder's line to Rust, which keeps all that must outlast a document.
import type { Target } from '../model';

export interface RecorderState {
  /** Nothing is recorded until Rust has spoken. At rest the page is the person's, and no recording has begun. */
  mode: 'off' | 'recording' | 'paused' | 'pointing' | 'picking' | 'resting';
  test_id_attribute: string;
  /** Another program drives the page, and its input may be made of untrusted events. */
  is_driven: boolean;
  /** The page has no window, and is shown by a front end. */
  is_streamed: boolean;
  toolbar: { steps: number; acting: string | null; people: string[]; values: string[]; only_picks: boolean } | null;
}

export const state: RecorderState = {
  mode: 'off',
  test_id_attribute: '',
  is_driven: false,
  is_streamed: false,
  toolbar: null,
};

/** A click chooses an element, and is kept from the page. */
export const isChoosing = (): boolean => state.mode === 'pointing' || state.mode === 'picking';

/** How a step stands to the one before it. Rust does the merging. */
type Hint =
  /** A click that only puts the focus in a field. */
  | 'focus'
  /** What the last click turned out to be. */
  | 'revision'
  /** One character of a code that is spread over several boxes. */
  | 'box'
  /** A click in a cookie banner, which may not be there the next time. */
  | 'banner'
  | 'rich_text';

export interface StepDetails {
  /** Each matches the element. The first is the step's. */
  targets?: Target[];
  element?: Element;
  hint?: Hint;
  /** The field's label, if what was typed is a password. */
  secret?: string;
}

declare const troddenReport: (message: string) => void;

export const canTell = (): boolean => typeof troddenReport === 'function';

export function tell(kind: string, details: object = {}): void {
  troddenReport(
    JSON.stringify({ kind, ...details }, (_, value) => (typeof value === 'string' ? value.toWellFormed() : value)),
  );
}

const elementIds = new WeakMap<Element, number>();

export function tellStep(verb: string, options: object, { targets = [], element, hint, secret }: StepDetails): void {
  if (element && !elementIds.has(element)) elementIds.set(element, Math.floor(Math.random() * 2 ** 48));
  const step = { [verb]: { ...targets[0], ...options } };
  tell('step', { step, alternatives: targets.slice(1), element: element && elementIds.get(element), hint, secret });
}
