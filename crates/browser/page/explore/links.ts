// Telling a row's links apart: one that bears a record's name opens it, and any other may do something to it.

import { childrenOf, closestAcross } from '../dom';
import { rowAround } from '../records/rows';
import { squeeze, textOf } from '../text';

const ROWS_COMPARED = 15;

function linksOf(row: Element): Element[] {
  return [...row.querySelectorAll('a[href]')];
}

function firstWords(row: Element): Node | undefined {
  const texts = document.createTreeWalker(row, NodeFilter.SHOW_TEXT);
  for (let text = texts.nextNode(); text; text = texts.nextNode()) {
    const isForOthers = (text.parentElement?.getBoundingClientRect().width ?? 0) <= 1 && row.checkVisibility();
    if (/\p{L}/u.test(text.nodeValue ?? '') && !isForOthers) return text;
  }
  return undefined;
}

/** True for a link in a row that is named after no record, such as "Done" or an icon. */
export function isRowAction(link: Element): boolean {
  const inner = rowAround(link);
  if (!inner || inner === link) return false;
  // A row's actions may be a list of their own, and a menu's items are rows of none.
  const outer =
    inner.matches('li') && inner.parentElement ? closestAcross(inner.parentElement, 'tr, article') : undefined;
  const [row, at] = [outer ?? inner, linksOf(outer ?? inner).indexOf(link)];
  const siblings = childrenOf(row.parentNode ?? row).filter((each) => each.localName === row.localName);
  const others = siblings.filter((each) => each !== row).slice(0, ROWS_COMPARED);
  const texts = others.map((each) => linksOf(each)[at]).flatMap((each) => (each ? [squeeze(textOf(each))] : []));
  const own = squeeze(textOf(link));
  if (link.contains(firstWords(row) ?? null)) return texts.length > 0 && texts.every((text) => text === own);
  return !own || new Set([own, ...texts].map((text) => text.split(' ')[0])).size < 3;
}
