// Targets as a flow writes them, and as the engine takes them.
import type { FramedTarget } from './search';
import { readBlock, readInline, writeInline, type Written } from './yaml';

type Shape = 'text' | 'flag' | 'number' | 'wording' | 'target' | 'state';

function shapes(keys: Partial<Record<Shape, string>>): Map<string, Shape> {
  return new Map(Object.entries(keys).flatMap(([shape, all]) => all.split(' ').map((key) => [key, shape as Shape])));
}

const FINDERS = 'role label placeholder alt title test_id column css xpath text'.split(' ');
const TARGET_KEYS = shapes({
  text: 'role css xpath',
  wording: 'name label placeholder alt title test_id column text has_text has_not_text',
  flag: 'exact only_visible',
  number: 'level nth',
  target: 'has has_not in and or frame',
  state: 'state',
});
const RULE_KEYS = shapes({ text: 'equals contains pattern flags', flag: 'ignore_case' });
const STATE_KEYS = shapes({ flag: 'checked disabled expanded pressed selected include_hidden' });

/** What a string stands for, by the step's verb. In any other step it is no target. */
const SHORT_FORMS = /^(?:(?<label>check|uncheck)|click|hover|scroll|pointer_\w+|focus|blur|download|expect|wait_for)$/;
const WITHOUT_TARGET =
  /^(goto|use|as|mock|mock_socket|block|request|cookie|command|dialog|fill_form|screenshot|intent|timeout)$/;

/** Throws a sentence that says what is wrong with it. */
export function readTarget(typed: string, unique: string): FramedTarget {
  const filled = unique ? typed.replaceAll('{{unique}}', unique) : typed;
  return readShape(readInline(filled), 'target', 'a target') as FramedTarget;
}

export function writeTarget(target: FramedTarget, unique: string): string {
  const restore = (_: string, value: unknown): unknown =>
    typeof value === 'string' && unique ? value.replaceAll(unique, '{{unique}}') : value;
  return writeInline(JSON.parse(JSON.stringify(target, restore)));
}

/** The target of the step that has these lines, on one line. */
export function targetOfStep(lines: string[]): string | undefined {
  const [first = '', ...others] = lines;
  const inBraces = /^\s*-\s*\{(.*)\}\s*$/.exec(first)?.[1];
  const step = inBraces
    ? readBlock([`step: {${inBraces}}`]).step
    : readBlock([first.replace(/^(\s*)-/, '$1 '), ...others]);
  const [verb, value] = Object.entries(step ?? {}).find(([key]) => !/^(intent|timeout|optional|soft)$/.test(key)) ?? [];
  if (!verb || !value || WITHOUT_TARGET.test(verb)) return undefined;
  if (typeof value === 'string') {
    const form = verb === 'wait_for' && /^\d\S*$/.test(value) ? null : SHORT_FORMS.exec(verb);
    return form ? writeInline({ [form.groups?.label ? 'label' : 'text']: value }) : undefined;
  }
  const own = Object.fromEntries(Object.entries(value).filter(([key]) => TARGET_KEYS.has(key)));
  // Alone in an expectation, a title is the page's.
  if (/^(expect|wait_for)$/.test(verb) && Object.keys(own).join() === 'title') return undefined;
  try {
    return writeInline(readShape(own, 'target', 'a target'));
  } catch {
    return undefined;
  }
}

function readShape(written: Written, shape: Shape, what: string): unknown {
  if (typeof written === 'string') {
    if (shape === 'text' || shape === 'wording') return written;
    if (shape === 'target') return { text: written };
    if (shape === 'flag' && /^(true|false)$/.test(written)) return written === 'true';
    if (shape === 'number' && /^-?\d+$/.test(written)) return Number(written);
  }
  const keys = { target: TARGET_KEYS, wording: RULE_KEYS, state: STATE_KEYS }[shape as string];
  if (!keys || typeof written === 'string' || Array.isArray(written)) {
    const wanted = { flag: 'true or false', number: 'a whole number', state: 'a map', target: 'a map' }[
      shape as string
    ];
    throw new Error(`${what} must be ${wanted ?? 'a text'}`);
  }
  const entries = Object.entries(written).map(([key, value]) => {
    const inner = keys.get(key);
    if (!inner) throw new Error(`${what} has no key \`${key}\``);
    return [key, readShape(value, inner, `\`${key}\``)];
  });
  if (shape === 'target' && !FINDERS.some((key) => key in written))
    throw new Error(`${what} needs one of ${FINDERS.join(', ')}`);
  return Object.fromEntries(entries);
}
