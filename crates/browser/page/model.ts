// The shapes that cross between Rust and the page. They mirror the types of the same names in Rust.

export interface TextRule {
  equals?: string;
  contains?: string;
  pattern?: string;
  ignore_case?: boolean;
  flags?: string;
}

export type Wording = string | TextRule;

interface AriaState {
  checked?: boolean;
  disabled?: boolean;
  expanded?: boolean;
  pressed?: boolean;
  selected?: boolean;
  include_hidden?: boolean;
}

export interface Target {
  role?: string;
  name?: Wording;
  label?: Wording;
  placeholder?: Wording;
  alt?: Wording;
  title?: Wording;
  test_id?: Wording;
  column?: Wording;
  css?: string;
  xpath?: string;
  text?: Wording;
  exact?: boolean;
  level?: number;
  state?: AriaState;
  has_text?: Wording;
  has_not_text?: Wording;
  has?: Target;
  has_not?: Target;
  only_visible?: boolean;
  in?: Target;
  and?: Target;
  or?: Target;
  nth?: number;
}

export interface Point {
  x: number;
  y: number;
}

export interface Box extends Point {
  width: number;
  height: number;
}

/** Why a step cannot go ahead yet. */
export type Obstacle =
  | { kind: 'no_match' | 'moving' | 'off_screen' | 'hidden' | 'disabled' | 'read_only' | 'undelivered' }
  | { kind: 'ambiguous'; count: number; matches: string[] }
  | { kind: 'covered'; by: string }
  | { kind: 'unfocused'; focused: string }
  | { kind: 'no_option'; options: string[] }
  | { kind: 'differs'; actual: string };

/** Thrown for what may pass with time. The attempt is made again. */
export class Blocked extends Error {
  readonly obstacle: Obstacle;

  constructor(obstacle: Obstacle) {
    super(obstacle.kind);
    this.obstacle = obstacle;
  }
}

/** Thrown for what no waiting will mend. */
export class Refusal extends Error {}

/** Set from Rust when the script is injected. */
export const settings = { testIdAttribute: 'data-testid' };
