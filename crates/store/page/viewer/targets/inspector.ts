// The target that is being tried on the snapshot, whether it was typed, pointed at, or is the step's own.
import type { Session } from '../session';
import type { BuiltSnapshot } from '../snapshot/frame';
import { bringIntoView } from '../snapshot/geometry';
import { sourceOfStep } from '../source';
import { reasonOf } from '../wording';
import { readTarget, targetOfStep, writeTarget } from './reading';
import { Search } from './search';

export class Inspector {
  snapshot?: BuiltSnapshot;
  search?: Search;
  /** As a flow would have it. */
  text = '';
  stepsOwn?: string;
  matches: Element[] = [];
  /** What is wrong with the text. */
  mistake?: string;
  /** The element whose details are shown. */
  chosen?: Element;
  readonly #session: Session;
  readonly #listeners: (() => void)[] = [];
  readonly #labels = new WeakMap<Element, string>();

  constructor(session: Session) {
    this.#session = session;
    session.follow(() => {
      const source = sourceOfStep(session);
      this.stepsOwn = source && targetOfStep(source.lines.slice(source.from, source.to));
      this.text = this.stepsOwn ?? '';
    });
  }

  get isStepsOwn(): boolean {
    return this.text === this.stepsOwn;
  }

  get #unique(): string {
    return this.#session.trace?.unique ?? '';
  }

  onChange(listener: () => void): void {
    this.#listeners.push(listener);
  }

  inspect(snapshot: BuiltSnapshot | undefined): void {
    const { trace } = this.#session;
    this.snapshot = snapshot;
    this.search = snapshot && trace && new Search(snapshot.document, trace);
    this.#match();
    this.choose(snapshot?.targets[0] ?? this.matches[0], false);
  }

  type(text: string): void {
    this.text = text;
    this.#match();
    this.choose(this.matches[0]);
  }

  pick(element: Element | undefined): void {
    if (!element) return;
    this.text = this.labelOf(element);
    this.#match();
    this.choose(element);
    this.#session.emit('panel', 'Element');
  }

  choose(element: Element | undefined, isRevealed = true): void {
    this.chosen = element;
    if (element && isRevealed && this.snapshot) bringIntoView(element, this.snapshot.document);
    this.#listeners.forEach((listener) => listener());
  }

  /** The button, and not the icon in it, unless `isExact`. */
  meantBy(hit: Element | undefined, isExact: boolean): Element | undefined {
    return hit && !isExact ? this.search?.engineOf(hit.ownerDocument).subjectOf(hit) : hit;
  }

  /** Its best target. */
  labelOf(element: Element): string {
    const label = this.#labels.get(element) ?? this.targetsOf(element, true)[0] ?? '';
    this.#labels.set(element, label);
    return label;
  }

  targetsOf(element: Element, justOne = false): string[] {
    return this.search?.targetsOf(element, justOne).map((target) => writeTarget(target, this.#unique)) ?? [];
  }

  #match(): void {
    [this.matches, this.mistake] = [[], undefined];
    if (!this.search || !this.text.trim()) return;
    // The run knew the values of its variables, which a trace does not have.
    const hasVariables = /\{\{(?!unique\}\})/.test(this.text);
    try {
      this.matches = this.search.matchesOf(readTarget(this.text, this.#unique));
      if (hasVariables && this.isStepsOwn) this.matches = this.snapshot?.targets ?? [];
      else if (hasVariables && !this.matches.length) this.mistake = 'of the variables, only {{unique}} is known here';
    } catch (error) {
      this.mistake = reasonOf(error);
    }
  }
}
