// What an agent needs of a page: a snapshot with refs, and lasting targets. It is loaded only where one works.
import { calm } from '../calm';
import { forgetComputed } from '../dom';
import { Blocked, Refusal, settings, type Target } from '../model';
import { preferences, type Strategy } from '../naming/preferences';
import { targetsFor } from '../naming/targets';
import { findOne } from '../query';
import { retry } from '../waiting';
import { pin } from './pinning';
import { snapshotOf } from './snapshot';

/** Each field is described on the type of the same name in Rust. */
interface SnapshotOptions {
  strategies: Strategy[];
  telling: string[];
}

interface Errand {
  method: keyof typeof errands;
  args: unknown[];
  options: SnapshotOptions;
  test_id_attribute: string;
  /** Higher than any id that this or another document has given out. */
  first_id: number;
  millis: number;
}

const idsOfElements = new WeakMap<Element, number>();
const elementsOfIds = new Map<number, WeakRef<Element>>();
const usualStrategies = preferences.strategies;
let nextId = 0;

function idOf(element: Element): number {
  const id = idsOfElements.get(element) ?? nextId++;
  idsOfElements.set(element, id);
  elementsOfIds.set(id, new WeakRef(element));
  return id;
}

function elementOf(id: number): Element {
  const element = elementsOfIds.get(id)?.deref();
  if (!element?.isConnected) throw new Refusal('its element has left the page');
  return element;
}

const errands = {
  calm,
  pin,
  snapshot(scope: number | Target | null, is_whole: boolean) {
    const page = (): Element => document.querySelector('dialog:modal') ?? document.body ?? document.documentElement;
    const root = scope === null ? page() : typeof scope === 'number' ? elementOf(scope) : findOne(scope);
    return snapshotOf(root, { is_whole, telling: preferences.typed, idOf });
  },
  name: (id: number) => targetsFor(elementOf(id))[0],
};

async function run({ method, args, options, test_id_attribute, first_id, millis }: Errand): Promise<unknown> {
  settings.testIdAttribute = test_id_attribute;
  preferences.strategies = [...new Set([...options.strategies, ...usualStrategies])];
  preferences.typed = options.telling;
  nextId = first_id;
  try {
    forgetComputed();
    return { done: (await retry(millis, () => (errands[method] as (...args: unknown[]) => unknown)(...args))) ?? null };
  } catch (error) {
    if (error instanceof Blocked) return { blocked: error.obstacle };
    if (error instanceof Refusal) return { refused: error.message };
    throw error;
  } finally {
    forgetComputed();
  }
}

Object.assign(globalThis, { troddenAgent: { run } });
