// A target for a control, which finds it again when the record and the counts on the page are others.

import { encloses } from '../dom';
import type { Target } from '../model';
import { nameOf } from '../names';
import { functionalNames, gistOf, markupNames } from '../naming/alone';
import { targetsFor } from '../naming/targets';
import { resolve } from '../query';
import { roleOf } from '../roles';
import { shownText } from '../text';
import { firstFitting } from './areas';
import type { OwnRow } from './marker';

/** A record's name may be edited, but keeps its marker. A number in a name is a count, or an id. */
function lastingWordings(text: string, marker: string): string[] {
  const at = text.toLowerCase().indexOf(marker);
  const parts = at < 0 ? [text] : [text.slice(0, at).replace(/\S*$/, ''), text.slice(at).replace(/^\S*/, '')];
  const words = parts
    .flatMap((part) => gistOf(part).split(/\S*\d\S*/))
    .map((part) => part.replace(/^[^\p{L}]+|[^\p{L}]+$/gu, ''));
  const lasting = words.filter(Boolean).sort((a, b) => b.length - a.length);
  return [...lasting.slice(0, 1), ...(at < 0 ? [] : [marker]), ...(at < 0 && !/\d/.test(text) && text ? [text] : [])];
}

function* ownNames(element: Element, marker: string): Generator<Target> {
  const role = ['', 'generic', 'presentation'].includes(roleOf(element)) ? undefined : roleOf(element);
  const exactly = (target: Target): Target[] => [target, { ...target, exact: true }];
  if (role) yield* lastingWordings(nameOf(element), marker).flatMap((name) => exactly({ role, name }));
  for (const text of lastingWordings(shownText(element), marker)) {
    yield* exactly({ css: element.localName, text, only_visible: true });
  }
  const title = element.getAttribute('title');
  if (title) yield* lastingWordings(title, marker).map((it) => ({ title: it }));
}

/** With `byRow`, other records may come to stand beside the row, each with such a control. */
export function aimAt(
  element: Element,
  marker: string,
  row: OwnRow | undefined,
  dialog: Element | undefined,
  byRow: boolean,
): Target {
  if (row?.element === element) return row.target;
  const spoken = [...ownNames(element, marker)];
  const marked = [...functionalNames(element), ...markupNames(element)].filter((it) => !it.css?.includes('href'));
  const around =
    dialog && roleOf(dialog).endsWith('dialog') ? spoken.map((it) => ({ ...it, in: { role: roleOf(dialog) } })) : [];
  const plain = firstFitting(element, [...spoken, ...around]);
  if (row && encloses(row.element, element) && (byRow || (!plain && row.isListed))) {
    const kind = { css: element.localName };
    const placed = [...spoken, kind].map((it) => ({ ...it, nth: resolve(it, row.element).indexOf(element) }));
    const own = firstFitting(element, [...spoken, ...marked, ...placed.filter((it) => it.nth >= 0)], row.element);
    if (own) return { ...own, in: row.target };
  }
  if (plain) return plain;
  const isLasting = (target: Target): boolean =>
    !/\d/.test(JSON.stringify({ ...target, nth: undefined, xpath: undefined }));
  const shown = [...marked.map((it) => ({ ...it, only_visible: true }))];
  const placed = [...spoken, ...shown].map((it) => ({ ...it, nth: resolve(it, document).indexOf(element) }));
  const others = targetsFor(element);
  return (
    others.find((it) => isLasting(it) && it.nth === undefined) ??
    firstFitting(element, [...shown, ...placed.filter((it) => it.nth >= 0)]) ??
    (others[0] as Target)
  );
}
