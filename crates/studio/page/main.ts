// Studio's one script.
import { handleComparison } from './compare';
import { handleDebugger } from './debugger';
import { on } from './dom';
import { handleEditor } from './editor';
import { followLists } from './follow';
import { handleForms } from './forms';
import { keepLive } from './live';
import { handleScreen } from './screen';
import { handleTree } from './tree';

/** A key works the control that has it as its `data-key`, unless something is being typed. */
function onShortcut(_: Element, event: KeyboardEvent): void {
  const isTyping = document.activeElement?.matches('textarea, select, input:not([type=radio], [type=checkbox])');
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const control = document.querySelector<HTMLElement>(`[data-key="${CSS.escape(key)}"]`);
  // A key that is held down must not accept one item after another.
  if (!control || (event.repeat && control.matches('button'))) return;
  event.preventDefault();
  if (control.matches('[type=search]')) control.focus();
  else control.click();
}

function switchTheme(): void {
  const isDark =
    (localStorage.getItem('theme') ?? (matchMedia('(prefers-color-scheme: dark)').matches && 'dark')) === 'dark';
  localStorage.setItem('theme', (document.documentElement.dataset.theme = isDark ? 'light' : 'dark'));
}

document.documentElement.dataset.theme = localStorage.getItem('theme') ?? '';
on('click', '#theme', switchTheme);
keepLive();
handleForms();
handleEditor();
handleTree();
handleComparison();
handleScreen();
handleDebugger();
followLists();
on('keydown', 'html', onShortcut);
