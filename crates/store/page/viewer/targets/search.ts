// Between targets and a snapshot's elements, through its frames.
import type { Target } from '../../../../browser/page/model';
import type { Trace } from '../model';
import { documentIn, frameAround } from '../snapshot/geometry';
import type { Engine } from './engine';

/** The bundle of `engine.ts`. It runs here, since the frame runs nothing. */
declare function installEngine(frame: Window): void;

export interface FramedTarget extends Target {
  frame?: FramedTarget;
  in?: FramedTarget;
}

export class Search {
  readonly #top: Document;
  readonly #trace: Trace;

  constructor(top: Document, trace: Trace) {
    this.#top = top;
    this.#trace = trace;
  }

  engineOf(shown: Document): Engine {
    const view = shown.defaultView as unknown as Window & Record<symbol, Engine | undefined>;
    if (!view[Symbol.for('engine')]) installEngine(view);
    const engine = view[Symbol.for('engine')] as Engine;
    engine.settings.testIdAttribute = this.#trace.test_id_attribute || engine.settings.testIdAttribute;
    return engine;
  }

  matchesOf(target: FramedTarget): Element[] {
    const frameOf = ({ frame, in: scope }: FramedTarget): FramedTarget | undefined =>
      frame ?? (scope && frameOf(scope));
    const frame = frameOf(target);
    if (!frame) return this.engineOf(this.#top).findAll(target);
    const [only, other] = this.matchesOf(frame);
    const inner = only && documentIn(only);
    if (!inner || other) throw new Error(other ? '`frame` matches several elements' : '`frame` matches no frame');
    return this.engineOf(inner).findAll(target);
  }

  /** Best first. */
  targetsOf(element: Element, justOne = false): FramedTarget[] {
    const own = this.engineOf(element.ownerDocument).targetsFor(element, { isEnough: () => justOne });
    const around = frameAround(element, this.#top);
    const frame = around && this.targetsOf(around, true)[0];
    return frame ? own.map((target) => ({ ...target, frame })) : own;
  }
}
