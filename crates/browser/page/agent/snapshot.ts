// A page as indented lines of text. Wrappers leave no trace, a table's row is one line, and long runs are folded.
import { closestAcross, descendants, hasArea, isField, labelsOf } from '../dom';
import type { Target } from '../model';
import { nameOf } from '../names';
import { targetsFor } from '../naming/targets';
import { isAriaHidden, levelOf, roleOf } from '../roles';
import { describeOperated, isMenuOpener, isOperated, plainly, quoted, REF, seemsClickable } from './controls';

interface Line {
  depth: number;
  text: string;
  /** One for each `REF` in the text. */
  ids: number[];
  /** Set for an iframe, whose document Rust reads next. */
  leads_to?: Target;
}

interface Reading {
  /** Fold nothing. */
  is_whole: boolean;
  /** A row that holds one of these is never folded away. */
  telling: string[];
  idOf(element: Element): number;
}

const SECTIONS = new Set(
  `alert alertdialog article banner complementary contentinfo dialog form grid group listbox main menu menubar navigation
  radiogroup region search status table tablist tabpanel toolbar tree treegrid`.split(/\s+/),
);
const REPEATED = ['article', 'listitem', 'option', 'row', 'treeitem'];
const IN_LABEL = 'input, select, textarea, button, a[href], [role=combobox], [role=checkbox], [role=switch]';
const MOST_LINES = 20_000;
/** How much of a run of like elements is shown, in characters. */
const RUN_SHOWN = 800;
const LONGEST_LINE = 300;

export function snapshotOf(root: Element, reading: Reading): Line[] {
  const writer = new Writer(reading);
  writer.add(root);
  return writer.finish();
}

class Writer {
  private readonly lines: Line[] = [];
  private readonly reading: Reading;
  private depth = 0;
  private open?: Line;
  /** Text that has not been put on a line yet. */
  private words = '';
  private size = 0;
  /** Inside a row or a heading, nothing starts a new line. */
  private isInline = false;

  constructor(reading: Reading) {
    this.reading = reading;
  }

  finish(): Line[] {
    this.endLine();
    return this.lines;
  }

  add(node: Node): void {
    if (node instanceof Text) this.words += node.data;
    if (!(node instanceof Element) || this.lines.length >= MOST_LINES) return;
    // A file field is often hidden behind a button, and is still what a file is given to.
    if (isAriaHidden(node) && !node.matches('input[type=file]')) return this.addHiddenIcon(node);
    if (isCollapsed(node)) return;
    const role = roleOf(node);
    if (isOperated(node) && !isField(node) && node.matches(':has(input, button)')) this.addShell(node);
    else if (isOperated(node)) this.addControl(node);
    else if (node.matches('iframe, frame')) this.addFrame(node);
    else if (role === 'img' || node.matches('canvas, video')) this.addPicture(node);
    else if (role === 'heading') this.addInline(`h${levelOf(node) || 2}`, () => this.addChildren(node));
    else if (role === 'row' && !node.querySelector('table')) this.addRow(node);
    else if (isMenuOpener(node)) this.addClickable(node);
    else if (SECTIONS.has(role) && !this.isInline) this.addSection(node, role);
    else if (isLabelOfShownField(node)) descendants(node, IN_LABEL).forEach(this.add, this);
    else if (seemsClickable(node)) this.addClickable(node);
    else this.addPlain(node);
  }

  /** A tick or a cross may be all that a cell has. */
  private addHiddenIcon(element: Element): void {
    const isShown = this.isInline && element.matches('svg') && element.checkVisibility();
    if (isShown && element.ariaLabel) this.put(`img ${quoted(element.ariaLabel)}`);
  }

  private addControl(element: Element): void {
    if (isField(element) && !element.matches('[type=submit], [type=button]')) this.endLine();
    this.put(describeOperated(element, this.reading.is_whole), element);
  }

  /** An option or a tab with more controls in it. */
  private addShell(element: Element): void {
    this.addControl(element);
    descendants(element, 'input, button').forEach(this.add, this);
  }

  private addClickable(element: Element): void {
    if (!descendants(element).some((each) => isOperated(each) && !isAriaHidden(each))) return this.addControl(element);
    this.put(`clickable ${REF}:`, element);
    this.addPlain(element);
  }

  private addPlain(element: Element): void {
    const isBlock = element.localName === 'br' || !/^(inline|contents)/.test(getComputedStyle(element).display);
    if (isBlock) this.endLine();
    this.addChildren(element);
    if (isBlock) this.endLine();
  }

  private addPicture(element: Element): void {
    const name = nameOf(element);
    if (!element.matches('img, svg')) this.put(`${element.localName} ${REF}`, element);
    else if (seemsClickable(element)) this.addControl(element);
    else if (name) this.put(`img ${quoted(name)}`);
  }

  private addFrame(frame: Element): void {
    if (!hasArea(frame.getBoundingClientRect())) return;
    this.endLine();
    this.put(`iframe ${nameOf(frame) && quoted(nameOf(frame))}`.trim());
    if (this.open) this.open.leads_to = targetsFor(frame)[0];
    this.endLine();
  }

  private addRow(row: Element): void {
    const addCells = (): void => {
      for (const cell of [...row.children].filter((each) => !isAriaHidden(each))) {
        this.put('|');
        this.add(cell);
      }
    };
    this.addInline(`row ${REF}`, addCells, row);
  }

  private addInline(head: string, addContent: () => void, subject?: Element): void {
    const wasInline = this.isInline;
    this.endLine();
    this.put(head, subject);
    this.isInline = true;
    addContent();
    this.isInline = wasInline;
    this.endLine();
  }

  private addSection(element: Element, role: string): void {
    this.endLine();
    const [name, start] = [nameOf(element), this.lines.length];
    this.put(name ? `${role} ${quoted(name, 60)}` : role);
    this.endLine();
    this.depth++;
    this.addChildren(element);
    this.endLine();
    this.depth--;
    const inside = this.lines.length - start - 1;
    if (inside === 0 || (role === 'group' && !name)) {
      this.lines.splice(start, 1);
      for (const line of this.lines.slice(start)) line.depth--;
    }
  }

  private addChildren(parent: Element): void {
    const slotted = parent instanceof HTMLSlotElement ? parent.assignedNodes() : [];
    const children = slotted.length ? slotted : [...(parent.shadowRoot ?? parent).childNodes];
    const run = this.reading.is_whole ? new Set<Node>() : runAmong(children);
    const limit = this.size + RUN_SHOWN;
    let [shown, folded] = [0, 0];
    for (const child of children) {
      const isSpare = run.has(child) && shown >= 3 && this.size > limit && (folded > 0 || run.size - shown > 2);
      if (isSpare && !this.reading.telling.some((text) => child.textContent?.includes(text))) {
        folded++;
      } else {
        shown += Number(run.has(child));
        this.add(child);
      }
    }
    if (!folded) return;
    this.endLine();
    this.put(`… ${folded} more of ${run.size}: look {"find":"TEXT"} or {"ref":"${REF}"}`, parent);
    this.endLine();
  }

  private put(text: string, subject?: Element): void {
    const words = plainly(this.words, this.reading.is_whole ? 2000 : LONGEST_LINE);
    this.words = '';
    if (!words && !text) return;
    if (this.open && !this.isInline && this.open.text.length > LONGEST_LINE) this.open = undefined;
    if (!this.open) this.lines.push((this.open = { depth: this.depth, text: '', ids: [] }));
    this.open.text = [this.open.text, words, text].filter(Boolean).join(' ');
    if (subject) this.open.ids.push(this.reading.idOf(subject));
    this.size += words.length + text.length;
  }

  private endLine(): void {
    if (this.isInline) return void (this.words += ' ');
    this.put('');
    this.open = undefined;
  }
}

/** A closed menu or panel that is folded to nothing. What floats out of it is still to be seen. */
function isCollapsed(element: Element): boolean {
  if (element.clientHeight > 0 || isOperated(element) || element.matches('html, body')) return false;
  const { overflowY, display } = getComputedStyle(element);
  if (!['hidden', 'clip'].includes(overflowY) || /^(inline$|contents)/.test(display)) return false;
  const floats = (each: Element): boolean => /fixed|absolute/.test(getComputedStyle(each).position);
  return ![...element.querySelectorAll(':scope > *, :scope > * > *')].some(floats);
}

/** Its words are that field's name, and would be said twice. */
function isLabelOfShownField(element: Element): boolean {
  if (!element.matches('label')) return false;
  const named = element.id ? descendants(document, `[aria-labelledby~="${CSS.escape(element.id)}"]`) : [];
  const own = element instanceof HTMLLabelElement ? element.control : null;
  return [own, ...named].some((field) => field && !isAriaHidden(field) && (field !== own || isNamedByLabel(field)));
}

function isNamedByLabel(field: Element): boolean {
  return labelsOf(field).length > 0 && !field.ariaLabel;
}

/** The children that repeat one another, such as rows or cards. The fields of a form are all wanted. */
function runAmong(children: Node[]): Set<Node> {
  const elements = children.filter((child) => child instanceof Element);
  if (elements.length < 6) return new Set();
  const kindOf = (each: Element): string =>
    REPEATED.includes(roleOf(each)) ? roleOf(each) : `${each.localName}.${each.classList[0] ?? ''}`;
  const [run = []] = [...Map.groupBy(elements, kindOf).values()].sort((a, b) => b.length - a.length);
  const isForm = (each: Element): boolean =>
    !closestAcross(each, 'tr, [role=row]') && !!each.querySelector('select, textarea, input:not([type=checkbox])');
  const isLong = run.length >= (run[0] && REPEATED.includes(roleOf(run[0])) ? 6 : 12);
  return new Set(isLong && !run.some(isForm) ? run : []);
}
