// Looking into what a page sends and gets.
import { type Request } from '@playwright/test';

export type Wanted = string | RegExp;
export type Content = { body?: Wanted; json?: unknown };

export function fits(wanted: Wanted, actual?: string | null): boolean {
  return typeof actual === 'string' && (typeof wanted === 'string' ? wanted === actual : wanted.test(actual));
}

export function parsed(text: string | null): unknown {
  try {
    return JSON.parse(text ?? '');
  } catch {
    return undefined;
  }
}

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null;

/** Objects may have more keys, and lists must have just these items. */
function includes(actual: unknown, wanted: unknown): boolean {
  if (!isObject(wanted) || !isObject(actual)) return actual === wanted;
  if (Array.isArray(wanted) && !(Array.isArray(actual) && actual.length === wanted.length)) return false;
  return Object.keys(wanted).every((key) => includes(actual[key], wanted[key]));
}

export function hasContent(text: string, { body, json }: Content): boolean {
  return (body === undefined || fits(body, text)) && (json === undefined || includes(parsed(text), json));
}

/** Those of its query and of its form. */
export function fieldsOf(request: Request): [string, string][] {
  const body = request.postData() ?? '';
  const parts = [...body.matchAll(/; name="([^"]*)"[^]*?\r\n\r\n([^]*?)\r\n--/g)];
  const own = parts.length
    ? parts.map(([, name = '', value = '']): [string, string] => [name, value])
    : new URLSearchParams(body);
  return [...new URL(request.url()).searchParams, ...own];
}

/** The names of its GraphQL operations, and of the first field that each asks for. */
export function operationsOf(request: Request): unknown[] {
  const sent = parsed(request.postData()) ?? Object.fromEntries(fieldsOf(request));
  return [sent]
    .flat()
    .filter(isObject)
    .flatMap(({ operationName, query }) => {
      const found = /(?:^\s*|\b(?:query|mutation|subscription)\b\s*(\w+)?[^{]*)\{\s*(?:\w+\s*:\s*)?(\w+)/.exec(
        String(query),
      );
      return [operationName, found?.[1], found?.[2]];
    });
}
