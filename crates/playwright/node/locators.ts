// Notes how and where each locator is made, which may be far from where it is used.
import type { Page } from '@playwright/test';
import { isOwnCall } from './channel';
import { usersPlaces } from './stack';

/** A part of the code of a call's arguments. */
type Piece = { code: string } | { text: string };

/** One call of a locator's chain. */
interface Made {
  method: string;
  args: unknown[];
  /** Its stack is costly to read, and few are ever needed. */
  where: Error;
}

const MAKERS = /^(locator|frameLocator|getBy\w+|filter|first|last|nth|and|or|contentFrame|owner|describe)$/;
const chains = new WeakMap<object, Made[]>();
/** By its selector, the locator that was last used. */
const used = new Map<string, Made[]>();
let isWatching = false;
let isMaking = false;

export function watchLocators(page: Page): void {
  if (isWatching) return;
  isWatching = true;
  for (const each of [page, page.mainFrame(), page.locator('a'), page.frameLocator('a')]) {
    const shared = Object.getPrototypeOf(each) as Record<string, (...args: unknown[]) => object>;
    for (const method of Object.getOwnPropertyNames(shared).filter((name) => MAKERS.test(name))) {
      const make = shared[method] as (...args: unknown[]) => object;
      shared[method] = function (this: object, ...args): object {
        // One maker calls another.
        if (isMaking || isOwnCall()) return make.apply(this, args);
        isMaking = true;
        try {
          const own = method === 'describe' ? [] : [{ method, args, where: new Error() }];
          return noted(make.apply(this, args), [...(chains.get(this) ?? []), ...own]);
        } finally {
          isMaking = false;
        }
      };
    }
  }
}

/** An action reads the selector just before it sends it. To wrap the action would change the place that Playwright gives it. */
function noted(locator: { _selector?: string }, chain: Made[]): object {
  chains.set(locator, chain);
  const selector = locator._selector;
  const get = (): string | undefined => (isMaking ? selector : (used.set(selector ?? '', chain), selector));
  return selector === undefined ? locator : Object.defineProperty(locator, '_selector', { get, enumerable: true });
}

export function forgetLocators(): void {
  used.clear();
}

export function linksOf(selector: string): object[] {
  const describe = ({ method, args, where }: Made): object => ({
    method,
    pieces: listed(args),
    places: usersPlaces(where.stack),
  });
  return (used.get(selector) ?? []).map(describe);
}

function listed(values: unknown[]): Piece[] {
  return values.filter((it) => it !== undefined).flatMap((it, at) => [{ code: at ? ', ' : '' }, ...piecesOf(it)]);
}

function piecesOf(value: unknown): Piece[] {
  if (typeof value === 'string') return [{ text: value }];
  if (typeof value !== 'object' || !value || Object.prototype.toString.call(value) === '[object RegExp]')
    return [{ code: String(value) }];
  const calls = chains.get(value)?.flatMap((it) => [{ code: `.${it.method}(` }, ...listed(it.args), { code: ')' }]);
  if (calls) return [{ code: 'page' }, ...calls];
  const entries = Object.entries(value).filter(([key, it]) => it !== undefined && /^[a-z]+$/i.test(key));
  const inner = entries.flatMap(([key, it]) => [{ code: `${key}: ` }, ...piecesOf(it), { code: ', ' }]);
  return [{ code: '{' }, ...inner, { code: '}' }];
}
