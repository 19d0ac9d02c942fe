// The recorder's toolbar. The page can neither style it, read it nor notice its use.
//
// It has no listeners and never takes the focus. The recorder hands it the events that fall on it and stops them
// there, so it works over a modal dialog, and an open menu stays open.
import { state, tell } from './channel';

const TOOLBAR_STYLE = `
  :host { all: initial !important; position: fixed !important; inset: 0 !important; pointer-events: none !important; }
  :host::backdrop { display: none !important; }
  .bar { position: absolute; left: 50%; top: 6px; translate: -50%; display: flex; gap: 2px; align-items: center;
    padding: 5px 6px; border-radius: 10px; background: #1c2027; color: #e6e9ee; font: 13px/1 system-ui, sans-serif;
    box-shadow: 0 0 0 1px #fff3, 0 4px 16px #0006; pointer-events: auto; user-select: none; cursor: default;
    width: max-content; max-width: 96vw; flex-wrap: wrap; justify-content: center; }
  .bar.below { top: auto; bottom: 6px; }
  .status { width: 76px; }
  .bar > * { padding: 7px 9px; border-radius: 6px; white-space: pre; }
  .action { cursor: pointer; }
  .action:hover { background: #ffffff24; }
  .bar .on { background: #2f6feb; color: #fff; }
  .bar .stop { background: #c4202b; color: #fff; }
  .note { color: #9aa4b1; }
  .live::before { content: '● '; color: #ff5b52; }
  .field { min-width: 140px; background: #fff; color: #111; }
  .rule { width: 1px; height: 18px; margin: 0 3px; padding: 0 !important; background: #fff3; }
  .mark { position: absolute; border-radius: 3px; outline: 2px solid #ff3d7f; outline-offset: 1px; background: #ff3d7f22; }
`;

interface Parts {
  host: HTMLElement;
  bar: HTMLElement;
  marks: HTMLElement;
}

/** With Alt and Shift. A digit switches to that person. */
const SHORTCUTS: Record<string, string> = {
  KeyE: 'point',
  KeyL: 'expect_address',
  KeyU: 'undo',
  KeyP: 'pause',
  KeyQ: 'stop',
};

let parts: Parts | undefined;
const actions = new WeakMap<Element, () => void>();
/** The label of a screenshot, while it is being typed. */
let label: string | undefined;
/** Apps show their messages at the bottom, so the toolbar starts at the top. */
let isBelow = false;
let marked: Element[] = [];

function create(tag: string, className: string, text = ''): HTMLElement {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function mount(): Parts {
  if (!parts) {
    const host = Object.assign(document.createElement('trodden-toolbar'), { popover: 'manual' });
    const root = host.attachShadow({ mode: 'closed' });
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(TOOLBAR_STYLE);
    root.adoptedStyleSheets = [sheet];
    parts = { host, marks: root.appendChild(create('div', '')), bar: root.appendChild(create('div', 'bar')) };
  }
  if (!parts.host.isConnected) document.documentElement.append(parts.host);
  if (!parts.host.matches(':popover-open')) parts.host.showPopover();
  return parts;
}

/** The top layer is in order of arrival, so a dialog that has just opened lies over the toolbar. */
export function raiseToolbar(): void {
  if (parts?.host.matches(':popover-open')) parts.host.hidePopover();
  drawToolbar();
}

export function isToolbar(node: unknown): boolean {
  return !!parts && node === parts.host;
}

export function drawToolbar(): void {
  const toolbar = document.readyState !== 'loading' && window === top && state.toolbar;
  // Steps that go on in the page must find nothing of ours there.
  if (!toolbar && !marked.length) return parts?.host.remove();
  const { bar } = mount();
  bar.style.display = toolbar ? '' : 'none';
  bar.classList.toggle('below', isBelow);
  if (toolbar) bar.replaceChildren(...(label === undefined ? controls(toolbar) : labelControls(label)));
}

function button(text: string, act: () => void, className = ''): HTMLElement {
  const element = create('span', `action ${className}`, text);
  actions.set(element, act);
  return element;
}

function controls({ steps, acting, people, values, only_picks }: NonNullable<typeof state.toolbar>): HTMLElement[] {
  const command = (text: string, name: string, className = '', value?: string): HTMLElement =>
    button(text, () => tell('command', { command: value === undefined ? name : { [name]: value } }), className);
  const group = (items: HTMLElement[]): HTMLElement[] => (items.length ? [create('span', 'rule'), ...items] : []);
  const mover = button(isBelow ? '↑' : '↓', () => (isBelow = !isBelow), 'note');
  if (only_picks) {
    const isPicking = state.mode === 'picking';
    return [
      create('span', 'note', isPicking ? 'A click picks a target' : 'Clicks go to the page'),
      ...group([command('Pick', 'point', isPicking ? 'on' : ''), command('Done', 'stop', 'stop')]),
      mover,
    ];
  }
  const status = {
    pointing: 'Point at it',
    picking: '',
    resting: '',
    paused: 'Paused',
    recording: `${steps} step${steps === 1 ? '' : 's'}`,
    off: '',
  };
  return [
    create('span', state.mode === 'recording' ? 'status live' : 'status note', status[state.mode]),
    ...group([
      command('Expect', 'point', state.mode === 'pointing' ? 'on' : ''),
      command('Expect address', 'expect_address'),
      button('Screenshot', () => (label = '')),
    ]),
    ...group(people.map((person) => command(person, 'act_as', person === acting ? 'on' : '', person))),
    ...group(
      values.map((value) => command(value === 'link' ? 'Open mailed link' : `Type ${value}`, 'insert', '', value)),
    ),
    ...group([
      command('Undo', 'undo'),
      command(state.mode === 'paused' ? 'Resume' : 'Pause', 'pause'),
      command('Stop', 'stop', 'stop'),
    ]),
    mover,
  ];
}

function labelControls(typed: string): HTMLElement[] {
  return [
    create('span', 'note', 'Label'),
    create('span', 'field', `${typed}|`),
    button('Take', takeScreenshot, 'on'),
    button('Cancel', () => (label = undefined)),
  ];
}

function takeScreenshot(): void {
  tell('command', { command: { screenshot: label?.trim() ?? '' } });
  label = undefined;
}

function shortcutOf({ altKey, shiftKey, code }: KeyboardEvent): (() => void) | undefined {
  if (!state.toolbar || !altKey || !shiftKey) return undefined;
  if (state.toolbar.only_picks && code !== 'KeyE' && code !== 'KeyQ') return undefined;
  if (code === 'KeyS') return window === top ? () => (label = '') : takeScreenshot;
  const person = state.toolbar.people[Number(code.replace('Digit', '')) - 1];
  const command = person ? { act_as: person } : SHORTCUTS[code];
  return command ? () => tell('command', { command }) : undefined;
}

function holds(element: Element, { clientX, clientY }: MouseEvent): boolean {
  const { left, right, top: upper, bottom } = element.getBoundingClientRect();
  return clientX >= left && clientX < right && clientY >= upper && clientY < bottom;
}

/** True if the event is the toolbar's, and is not to reach the page. */
export function toolbarTakes(event: Event): boolean {
  if (event instanceof KeyboardEvent && label !== undefined) {
    if (event.type !== 'keydown') return true;
    if (event.key === 'Enter') takeScreenshot();
    else if (event.key === 'Escape') label = undefined;
    else
      label = event.key === 'Backspace' ? label.slice(0, -1) : [...event.key].length === 1 ? label + event.key : label;
  } else if (event instanceof KeyboardEvent) {
    const shortcut = shortcutOf(event);
    if (!shortcut) return false;
    if (event.type === 'keydown') shortcut();
  } else {
    // A click that a key has caused has no place, and no detail.
    const isPointing = event instanceof MouseEvent && !(event.type === 'click' && event.detail === 0);
    if (!parts || !isPointing || !holds(parts.bar, event)) return false;
    if (event.type !== 'pointerdown') return true;
    const chosen = [...parts.bar.children].find((each) => holds(each, event));
    if (chosen) actions.get(chosen)?.();
  }
  drawToolbar();
  return true;
}

/** Outlines what a click would choose, or what a target matches. */
export function markElements(elements: Element[]): void {
  if (!elements.length && !marked.length) return;
  marked = elements;
  drawToolbar();
  drawMarks();
}

export function drawMarks(): void {
  const outline = (element: Element): HTMLElement => {
    const [mark, { x, y, width, height }] = [create('div', 'mark'), element.getBoundingClientRect()];
    Object.assign(mark.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
    return mark;
  };
  parts?.marks.replaceChildren(...marked.map(outline));
}
