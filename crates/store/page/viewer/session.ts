// One attempt as the viewer shows it, and what is chosen in it. The viewer's parts meet here.
import type { Attempt, Comparison, Failure, StepRecord, Subject, Trace, TracedStep } from './model';

/** What the result and the trace say of one step. Either may be missing. */
export interface ShownStep {
  words: string;
  began: number;
  millis: number;
  tone: 'good' | 'warn' | 'bad';
  record?: StepRecord;
  traced?: TracedStep;
  failure?: Failure;
}

interface Happenings {
  /** Another step is chosen. */
  step: undefined;
  /** The timeline was moved to this time. */
  scrub: number;
  /** The video has come to this time. */
  played: number;
  /** The request at this position is to be shown. */
  request: number;
  /** The panel of this name is to be shown. */
  panel: string;
  /** The panels are to be in sight. */
  attention: undefined;
}

export class Session {
  readonly subject: Subject;
  readonly attempt: Attempt;
  readonly trace?: Trace;
  readonly steps: ShownStep[];
  /** The position of the chosen step. */
  at: number;
  readonly #events = new EventTarget();
  readonly #closing = new AbortController();

  constructor(subject: Subject, trace?: Trace) {
    this.subject = subject;
    this.attempt = subject.attempt;
    this.trace = trace;
    this.steps = joinSteps(subject.attempt, trace);
    const telling = this.attempt.failure?.step ?? this.steps.length;
    this.at = Math.max(Math.min(telling, this.steps.length) - 1, 0);
  }

  get step(): ShownStep | undefined {
    return this.steps[this.at];
  }

  choose(at: number): void {
    if (at === this.at || !this.steps[at]) return;
    this.at = at;
    this.emit('step', undefined);
  }

  addressOf(file: string | null | undefined): string | undefined {
    return file && Object.hasOwn(this.subject.files, file) ? this.subject.files[file] : undefined;
  }

  on<Name extends keyof Happenings>(name: Name, listener: (detail: Happenings[Name]) => void): void {
    this.#events.addEventListener(name, (event) => listener((event as CustomEvent).detail));
  }

  /** Calls `show` now, and whenever another step is chosen. */
  follow(show: () => void): void {
    this.on('step', show);
    show();
  }

  emit<Name extends keyof Happenings>(name: Name, detail: Happenings[Name]): void {
    this.#events.dispatchEvent(new CustomEvent(name, { detail }));
  }

  /** An address for `blob`, which lasts until the session is closed. */
  keep(blob: Blob): string {
    const address = URL.createObjectURL(blob);
    this.#closing.signal.addEventListener('abort', () => URL.revokeObjectURL(address));
    return address;
  }

  close(): void {
    this.#closing.abort();
  }
}

export function isFailing(comparison: Comparison | undefined): boolean {
  return !!comparison && !['same', 'new'].includes(comparison.outcome);
}

function joinSteps(attempt: Attempt, trace?: Trace): ShownStep[] {
  const failures = [attempt.failure ?? [], attempt.later_failures ?? []].flat();
  const length = attempt.steps.length || (trace?.steps.length ?? 0);
  let ended = 0;
  return Array.from({ length }, (_, at) => {
    const [record, traced] = [attempt.steps[at], trace?.steps[at]];
    const failure = failures.find(({ step }) => step === at + 1);
    const [began, millis] = [traced?.began ?? ended, traced?.millis ?? record?.millis ?? 0];
    ended = began + millis;
    const isBad = failure || isFailing(record?.comparison) || (!record && traced?.has_failed);
    const isHealed = attempt.heals?.some((heal) => heal.step === at + 1 && !heal.signing_in);
    const tone = isBad ? 'bad' : isHealed || (attempt.error && at === length - 1) ? 'warn' : 'good';
    return { words: record?.description ?? traced?.written ?? '', began, millis, tone, record, traced, failure };
  });
}
