// A row of tabs, of which the arrow keys choose the next.
import { button, fill, h, positionAfter } from './elements';
import { counted } from './wording';

export interface Tab {
  name: string;
  count?: number;
  /** How many of those are errors. */
  errors?: number;
}

export interface Panel extends Tab {
  element: HTMLElement;
  /** What is hidden has no size, and so cannot be scrolled until then. */
  onShown?: () => void;
}

export class Tabs {
  readonly element: HTMLElement;
  readonly #choose: (name: string) => void;

  constructor(label: string, className: string, choose: (name: string) => void) {
    this.element = h('div', { class: className, role: 'tablist', 'aria-label': label });
    this.#choose = choose;
  }

  set(tabs: Tab[], chosen: string | undefined): void {
    const hadFocus = this.element.matches(':focus-within');
    const buttons = tabs.map(({ name, count, errors }, at) => {
      const state = { role: 'tab', 'aria-selected': String(name === chosen), tabindex: name === chosen ? '0' : '-1' };
      const tab = button(
        state,
        () => this.#choose(name),
        name,
        !!count && [' ', h('span', 'count', String(count))],
        !!errors && [' ', h('span', 'count bad', counted(errors, 'error'))],
      );
      tab.onkeydown = (event) => {
        const next = tabs[positionAfter(event, at, tabs.length) ?? -1];
        if (next) this.#choose(next.name);
      };
      return tab;
    });
    fill(this.element, buttons);
    this.element.hidden = !tabs.length;
    if (hadFocus) buttons.find((tab) => tab.tabIndex === 0)?.focus();
  }
}
