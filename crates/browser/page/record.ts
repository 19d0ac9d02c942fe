// Which record of a list an element belongs to, and the ids that the page gives for it.
import { ancestry, childrenOf, closestAcross, controlOf, descendants } from './dom';
import { ROW } from './summary';
import { squeeze, textOf } from './text';

interface SeenRecord {
  text: string | null;
  addresses: string[];
  fields: [name: string, value: string][];
  is_beside: boolean;
  is_in_dialog: boolean;
  is_one_of_many: boolean;
}

const TABLE_ROW = 'tr, [role=row]';
const BOX = '[type=checkbox], [type=radio]';

/** `values` are what the wanted record is known by, in lower case. */
export function recordAround(element: Element, values: string[]): SeenRecord {
  const holds = (text: string): boolean => values.some((value) => text.toLowerCase().includes(value));
  const shows = (each: Element): boolean => holds(textOf(each));
  const around = [...ancestry(element)].filter((each) => each.matches(ROW));
  const own = around.find((each) => shows(each) || holds(each.outerHTML));
  const inner = own ? around.slice(0, around.indexOf(own)) : around;
  const parts = own ? descendants(own).filter((each) => closestAcross(each, ROW) === own) : [];
  const control = controlOf(element);
  // A row's other links lead to other records, such as its author.
  const links = [closestAcross(element, 'a'), ...parts.filter((each) => each.matches('a') && shows(each))];
  const forms = parts.filter((each) => each instanceof HTMLFormElement);
  const boxes = [control, ...parts].filter((each) => each.matches(BOX));
  return {
    text: own ? squeeze(textOf(own)).toWellFormed() : null,
    addresses: [...links.map((link) => link?.getAttribute('href')), ...forms.map((form) => form.getAttribute('action'))]
      .map((address) => (address ? URL.parse(address, document.baseURI)?.href : undefined))
      .filter((address) => address !== undefined),
    fields: [
      ...boxes.map((box) => [box.getAttribute('name') ?? '', box.getAttribute('value') ?? '']),
      ['id', own?.getAttribute('data-id') ?? ''],
    ].map(([name = '', value = '']) => [name.toWellFormed(), value.toWellFormed()]),
    is_beside: inner.some((each) => each.parentNode && childrenOf(each.parentNode).some(shows)),
    is_in_dialog: !!closestAcross(element, 'dialog, [role=dialog], [role=alertdialog], [role=menu]'),
    is_one_of_many: control.matches(`${BOX}, [role=checkbox]`) || !!closestAcross(element, TABLE_ROW),
  };
}
