// The list of steps.
import { h, positionAfter, prose, reveal } from './elements';
import type { Session, ShownStep } from './session';
import { counted, duration } from './wording';

export function stepList(session: Session): HTMLElement {
  const differing = new Set(session.attempt.differences?.filter((it) => !it.is_slight).map(({ step }) => step - 1));
  const option = ({ words, tone, millis, record }: ShownStep, at: number): HTMLElement => {
    const verdict = { good: 'passed', warn: 'needs a look', bad: 'failed' }[tone];
    const row = h(
      'div',
      { role: 'option', id: `step-${at}`, class: tone },
      h('span', { class: 'dot', role: 'img', 'aria-label': verdict }),
      h('span', 'words', record?.intent && [h('b', '', record.intent), ' '], h('span', '', prose(words))),
      h('span', 'aside', duration(millis), differing.has(at) && [' ', h('span', 'tag', 'differs')]),
    );
    row.style.setProperty('--depth', String(record?.depth ?? 0));
    return Object.assign(row, { onclick: () => session.choose(at) });
  };
  const options = session.steps.map(option);
  const list = h('div', { role: 'listbox', 'aria-label': 'Steps', tabindex: '0' }, options);
  const { unreached } = session.attempt;
  const all = h(
    'div',
    'steps',
    list,
    unreached > 0 && h('p', 'unreached', `${counted(unreached, 'step')} not reached`),
  );
  list.onkeydown = (event) => session.choose(positionAfter(event, session.at, options.length) ?? session.at);
  const showChosen = (): void => {
    options.forEach((each, at) => (each.ariaSelected = String(at === session.at)));
    list.setAttribute('aria-activedescendant', `step-${session.at}`);
    const chosen = options[session.at];
    if (chosen) reveal(list, chosen.offsetTop, chosen.offsetHeight);
  };
  session.follow(showChosen);
  new ResizeObserver(showChosen).observe(list);
  return all;
}
