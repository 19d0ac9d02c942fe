// A file's text with line numbers, whose mistakes are marked as it is typed.
import { on } from './dom';
import { fieldsOf, post } from './forms';
import { afterRefresh, refresh } from './live';

const PAUSE_IN_TYPING = 350;

let checkTimer: number | undefined;

/** The gutter also gives the text its height. */
function drawGutter(): void {
  const text = document.querySelector<HTMLTextAreaElement>('.editor textarea');
  const marks = [...document.querySelectorAll<HTMLElement>('.editor [data-line]')];
  const wrong = new Set(marks.map((mark) => Number(mark.dataset.line)));
  const numbers = (text?.value ?? '').split('\n').map((_, index) => {
    const className = wrong.has(index + 1) ? 'wrong' : '';
    return Object.assign(document.createElement('div'), { className, textContent: index + 1 });
  });
  document.getElementById('gutter')?.replaceChildren(...numbers);
}

async function check(form: HTMLFormElement): Promise<void> {
  const fields = fieldsOf(form);
  const { problem } = await post('file/check', fields);
  const outcome = form.querySelector('.outcome');
  const isCurrent = `${fieldsOf(form)}` === `${fields}` && !outcome?.querySelector('[data-revert]');
  if (outcome && isCurrent) outcome.innerHTML = problem ?? '';
  drawGutter();
}

function showPlace({ dataset }: HTMLElement): void {
  const text = document.querySelector<HTMLTextAreaElement>('.editor textarea');
  const before = text?.value.split('\n').slice(0, Number(dataset.line) - 1) ?? [];
  const at = before.reduce((sum, line) => sum + line.length + 1, Number(dataset.column) - 1);
  text?.focus();
  text?.setSelectionRange(at, at);
}

export function handleEditor(): void {
  on<'input', HTMLFormElement>('input', '.editor', (form) => {
    clearTimeout(checkTimer);
    checkTimer = setTimeout(check, PAUSE_IN_TYPING, form);
    drawGutter();
  });
  on<'keydown', HTMLFormElement>('keydown', '.editor', (form, event) => {
    if (event.key !== 's' || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    form.requestSubmit(document.getElementById('save-text'));
  });
  on('click', '.editor [data-line]', showPlace);
  on<'click', HTMLButtonElement>('click', '[data-revert]', ({ form }) => {
    delete form?.dataset.dirty;
    void refresh();
  });
  document.addEventListener('answered', drawGutter);
  addEventListener('beforeunload', (event) => document.querySelector('.editor[data-dirty]') && event.preventDefault());
  afterRefresh.push(drawGutter);
  drawGutter();
}
