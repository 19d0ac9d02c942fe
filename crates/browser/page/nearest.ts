// What the page has in place of a target that matches nothing.
import { headersOf, tablesIn } from './columns';
import { descendants, isVisible } from './dom';
import { openDialog } from './dialogs';
import { settings, type Target, type Wording } from './model';
import { labelTexts, nameOf } from './names';
import { findAll } from './query';
import { canonicalRole, roleOf } from './roles';
import { summarise } from './summary';
import { squeeze, textOf } from './text';

interface Nearest {
  /** The `in` of the target, if it is that which matches nothing. */
  missing?: Target;
  candidates: string[];
}

export function nearest(target: Target): Nearest {
  const scopes = target.in ? findAll(target.in) : [document];
  if (target.in && !scopes.length) return { missing: target.in, ...nearest(target.in) };
  if (target.column !== undefined) {
    // If the column has cells, it is a filter that leaves none, and other headers would mislead.
    const hasCells = findAll({ column: target.column, exact: target.exact }).length > 0;
    const headers = hasCells ? [] : scopes.flatMap(tablesIn).flatMap(headersOf);
    return { candidates: [...new Set(headers.filter((each) => squeeze(textOf(each))).map(summarise))].slice(0, 8) };
  }

  const wanted = letterPairs(wordsOf(target));
  const role = target.role && canonicalRole(target.role);
  // While a dialog is open, a step is most likely meant for it.
  const dialog = openDialog();
  const scored = [...new Set(scopes.flatMap((scope) => descendants(scope)))].map((element) => {
    const likeness = Math.max(0, ...comparableTexts(element, target).map((text) => overlap(wanted, letterPairs(text))));
    const score = likeness + (roleOf(element) === role ? 0.3 : 0);
    const isUsable = score >= 0.3 && isVisible(element);
    return { element, score: score + (isUsable ? 0.1 : 0) + (isUsable && dialog?.contains(element) ? 0.5 : 0) };
  });
  const best = scored.filter(({ score }) => score >= 0.4).sort((a, b) => b.score - a.score);
  const good = best.slice(0, 10).filter(({ score }) => score > (best[0]?.score ?? 0) - 0.35);
  return { candidates: [...new Set(good.map(({ element }) => summarise(element)))].slice(0, 4) };
}

function wordsOf(target: Target): string {
  const { name, label, placeholder, alt, title, test_id, text, has_text, css } = target;
  const wording: Wording = name ?? label ?? placeholder ?? alt ?? title ?? test_id ?? text ?? has_text ?? css ?? '';
  return typeof wording === 'string' ? wording : (wording.equals ?? wording.contains ?? wording.pattern ?? '');
}

function comparableTexts(element: Element, target: Target): string[] {
  const attributes = (...names: string[]): string[] => names.map((name) => element.getAttribute(name) ?? '');
  if (target.test_id !== undefined) return attributes(settings.testIdAttribute);
  if (target.role !== undefined) return roleOf(element) ? [target.name ? nameOf(element) : textOf(element)] : [];
  if ((target.label ?? target.placeholder) !== undefined) return [...labelTexts(element), ...attributes('placeholder')];
  if ((target.alt ?? target.title) !== undefined) return attributes('alt', 'title');
  if (target.css !== undefined && target.text === undefined) return attributes('id', 'class', 'name');
  const hasOwnText = [...element.childNodes].some((node) => node instanceof Text && node.data.trim());
  return hasOwnText || element instanceof HTMLInputElement ? [textOf(element)] : [];
}

function letterPairs(text: string): Set<string> {
  const letters = ` ${squeeze(text.slice(0, 400)).toLowerCase()} `;
  return new Set(
    letters.trim() ? Array.from({ length: letters.length - 1 }, (_, at) => letters.slice(at, at + 2)) : [],
  );
}

/** Dice's coefficient, raised a little where one text holds most of the other. */
function overlap(wanted: Set<string>, seen: Set<string>): number {
  const shared = wanted.intersection(seen).size;
  return shared && (1.4 * shared) / (wanted.size + seen.size) + (0.3 * shared) / wanted.size;
}
