// What is around the element that a step is about to operate: its form, its row, and what it holds.
import { ancestry, closestAcross, controlOf, isField, isRichText, isVisible } from '../dom';
import { nameOf } from '../names';
import { checkedState } from '../roles';
import { shownText } from '../text';
import { DIALOG, firstTextField, isSearchField, textFields, textInField } from './forms';
import { describeRow, rowAround, showsAny, titles, type Row } from './rows';

interface FieldBefore {
  value: string;
  is_password: boolean;
  is_search: boolean;
  is_choice: boolean;
}

interface Around {
  name: string;
  is_link: boolean;
  form: number;
  is_form_blank: boolean;
  has_text_fields: boolean;
  row: Row | null;
  is_in_other_row: boolean;
  is_in_dialog: boolean;
  field: FieldBefore | null;
  titles: string[];
}

const formNumbers = new WeakMap<Element, number>();
let formCount = 0;
/** What the flow has typed into since it came, or has filled by typing elsewhere, as a title fills a slug. */
const cameEmpty = new WeakMap<Element, string>();

function numberOf(form: Element): number {
  if (!formNumbers.has(form)) formNumbers.set(form, ++formCount);
  return formNumbers.get(form) ?? 0;
}

function isBlank(scope: Element | Document, control: Element): boolean {
  const isComing = scope !== document && !isVisible(control) && textFields(scope).length === 0;
  for (const field of textFields(scope, isComing)) if (!textInField(field)) cameEmpty.set(field, location.href);
  const first = firstTextField(scope, isComing);
  // One form may serve for a new record and then for an old one, and shows that by coming filled.
  if (first && first === control && textInField(first)) cameEmpty.delete(first);
  return !!first && cameEmpty.get(first) === location.href;
}

function fieldBefore(control: Element): FieldBefore | null {
  const checked = checkedState(control);
  if (checked === undefined && !isField(control) && !isRichText(control)) return null;
  return {
    value: checked === undefined ? textInField(control) : String(checked),
    is_password: control.matches('[type=password], [autocomplete=one-time-code]'),
    is_search: isSearchField(control),
    is_choice: checked !== undefined || control.matches('select'),
  };
}

export function around(element: Element, markers: string[]): Around {
  const [control, shows] = [controlOf(element), showsAny(markers)];
  const form = (control as HTMLButtonElement).form ?? closestAcross(control, `form, ${DIALOG}`);
  const innermost = rowAround(element);
  // A row's buttons may be a list of their own.
  const outer = innermost && ancestry(innermost).find((each) => rowAround(each) === each && shows(each));
  const isBeside = (row: Element): boolean => !!row.parentElement && shows(row.parentElement) && !shows(row);
  const own = outer && (outer === innermost || !isBeside(innermost)) ? outer : undefined;
  const field = fieldBefore(control);
  const link = closestAcross(element, 'a[href]')?.getAttribute('href');
  return {
    name: (nameOf(control) || shownText(control)).slice(0, 100),
    is_link: !!link && link !== '#' && !link.startsWith('javascript:'),
    form: form ? numberOf(form) : 0,
    is_form_blank: (!!form || !!field) && isBlank(form ?? document, control),
    has_text_fields: textFields(form ?? document).length > 0,
    row: own ? describeRow(own) : null,
    is_in_other_row: !own && !!innermost && (innermost.matches('tr, [role=row]') || isBeside(innermost)),
    is_in_dialog: !!closestAcross(element, `${DIALOG}, [role=menu]`),
    field,
    titles: markers.length > 0 ? titles() : [],
  };
}
