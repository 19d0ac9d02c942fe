// Where a page shows the record that the explorer has made, which is known by a marker in its texts.

import { ancestry, closestAcross, isRichText } from '../dom';
import type { Target } from '../model';
import { markupNames } from '../naming/alone';
import { ROW_CONTROL, rowAround } from '../records/rows';
import { roleOf } from '../roles';
import { shorten, squeeze, textOf } from '../text';
import { firstFitting } from './areas';

const PASSING = '[role=alert], [role=status], [aria-live], textarea, select, [role=option]';
/** More text than this around a marker is a page, and no row. */
const LONGEST_ROW = 1500;

export interface OwnRow {
  element: Element;
  target: Target;
  /** It is marked up as one of several, or has others like it beside it. */
  isListed: boolean;
}

function ownText(element: Element): string {
  return [...element.childNodes].map((node) => (node instanceof Text ? node.data : '')).join('');
}

/** The elements that show the marker, but for what is only being typed or said in passing. */
export function markerHolders(marker: string, shown: Element[]): Element[] {
  const isPassing = (each: Element): boolean => {
    const around = closestAcross(each, PASSING);
    return !!around && !around.querySelector('table, ul, h1, h2');
  };
  return shown.filter((each) => ownText(each).toLowerCase().includes(marker) && !isPassing(each) && !isRichText(each));
}

export function textsOf(holders: Element[]): string[] {
  return [...new Set(holders.map((each) => shorten(squeeze(textOf(each)), 300)))].slice(0, 40);
}

function rowTarget(row: Element, holder: Element, marker: string): Target | undefined {
  const kind = ['', 'generic', 'presentation'].includes(roleOf(row)) ? { css: row.localName } : { role: roleOf(row) };
  const marked = markupNames(row).filter((it) => !it.css?.includes(':has(') && !it.css?.startsWith('#'));
  const named = [kind, { css: row.localName }, ...marked.take(3)].map((it) => ({ ...it, has_text: marker }));
  const depth = [...ancestry(holder)].indexOf(row);
  const texts = [0, 1, 2, -1].map((nth) => ({ text: marker, only_visible: true, nth }));
  return firstFitting(row, [
    ...named.slice(0, 1).flatMap((it) => [it, { ...it, in: { role: 'main' } }]),
    ...named,
    ...named.map((it) => ({ ...it, only_visible: true })),
    ...(kind.role ? [{ ...kind, has_text: marker, nth: -1 }] : []),
    ...texts.map((text) => ({ xpath: `ancestor-or-self::*[${depth + 1}]`, in: text })),
  ]);
}

/** A list of one has nothing alike, and then the nearest element with a control of its own stands for the row. */
function blockAround(holder: Element): Element | undefined {
  const hasOther = (each: Element): boolean =>
    [...each.querySelectorAll(ROW_CONTROL)].some((control) => !control.contains(holder) && !holder.contains(control));
  return ancestry(holder).take(7).find(hasOther);
}

/** The row, item or card that shows the marker. A page's title or the echo of a search is none. */
export function ownRow(marker: string, holders: Element[]): OwnRow | undefined {
  const isSought = [...document.querySelectorAll('input')].some((box) => box.value === marker);
  const isEcho = (holder: Element): boolean =>
    isSought && !new RegExp(`[\\w-]${marker}`, 'i').test(ownText(holder)) && !closestAcross(holder, 'a[href]');
  const fits = (row: Element | undefined): row is Element =>
    !!row &&
    !row.matches('body, main') &&
    textOf(row).replace(/\s+/g, ' ').length < LONGEST_ROW * 4 &&
    !row.querySelector('h1, nav');
  const found = holders
    .filter((holder) => !isEcho(holder) && !closestAcross(holder, 'h1'))
    .flatMap((holder) => {
      const listed = rowAround(holder);
      const block = blockAround(holder);
      // What is alike may be only the lines of one card, whose buttons are further out.
      const isLine =
        !!listed && !listed.matches('tr, li, article, [role]') && !!block && block !== listed && block.contains(listed);
      const row = isLine && fits(block) && block.childElementCount <= 3 ? block : fits(listed) ? listed : block;
      const rank = closestAcross(holder, 'nav, [role=navigation], header')
        ? 3
        : !listed
          ? 2
          : listed.matches('tr, [role=row]')
            ? 0
            : 1;
      return fits(row) ? [{ row, holder, rank }] : [];
    });
  for (const { row, holder, rank } of found.sort((a, b) => a.rank - b.rank).slice(0, 4)) {
    const target = rowTarget(row, holder, marker);
    if (target) return { element: row, target, isListed: rank < 2 };
  }
  return undefined;
}

/** A picture in a gallery has its name only in an attribute. */
export function ownTile(marker: string, shown: Element[]): OwnRow | undefined {
  for (const name of ['aria-label', 'alt', 'title']) {
    const holder = shown.find((each) => each.getAttribute(name)?.includes(marker) && !closestAcross(each, PASSING));
    const row = holder && (holder.matches('li, a, [role]') ? holder : rowAround(holder));
    const css = `[${name}*="${marker}"]`;
    const target =
      row && firstFitting(row, [{ css: `${row.localName}${css}` }, { css: row.localName, has: { css }, nth: -1 }]);
    if (row && target && !row.querySelector('h1, nav'))
      return { element: row, target, isListed: rowAround(row) === row };
  }
  return undefined;
}
