// The debugger's list of steps.
import { on } from './dom';
import { afterRefresh } from './live';

let shownPlace = -1;

/** Only when the flow has moved on, so that the list can be scrolled while it is stopped. */
function showCurrentStep(): void {
  const [list, step] = [document.getElementById('plan'), document.querySelector<HTMLElement>('#plan > [aria-current]')];
  const place = list && step ? [...list.children].indexOf(step) : -1;
  if (list && step && place !== shownPlace) list.scrollTop = step.offsetTop - list.clientHeight / 4;
  shownPlace = place;
}

export function handleDebugger(): void {
  afterRefresh.push(showCurrentStep);
  on<'keydown', HTMLTextAreaElement>('keydown', '[data-submits]', ({ form }, event) => {
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) form?.querySelector('button')?.click();
  });
}
