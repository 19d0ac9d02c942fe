// What the viewer opens with: what went wrong, and what went otherwise than when the flow passed.
import { button, facts, h, prose, type Child } from './elements';
import type { Difference, Failure } from './model';
import type { Session } from './session';
import { counted } from './wording';

export function summary(session: Session): Child {
  const { attempt, subject } = session;
  const problem = (tone: string, title: string, ...rest: Child[]): HTMLElement =>
    h('div', `problem ${tone}`, h('p', 'headline', prose(title)), rest);
  const parts = [
    attempt.error && problem('warn', attempt.error, h('p', 'quiet', 'This says nothing about the app or the flow.')),
    attempt.failure && problem('bad', attempt.failure.message, failureFacts(session, attempt.failure)),
    subject.missed && problem('warn', subject.missed, h('p', 'quiet', 'The flow did not notice this sabotage.')),
    !!attempt.differences?.length && differenceList(session, attempt.differences),
    subject.heals.length > 0 && problem('warn', 'Healed', facts(subject.heals.map((heal) => ['healed', heal]))),
  ];
  return parts.some(Boolean) && h('div', 'summary', parts);
}

function failureFacts(session: Session, failure: Failure): Child {
  const { place, used_from, candidates, page_says = [], not_healed, help, url } = failure;
  const each = (label: string, texts: (string | null | undefined)[]): [string, Child][] =>
    texts.flatMap((text) => (text ? [[label, text]] : []));
  const link = ({ step }: Failure, words: string): Child => button('link', () => session.choose(step - 1), words);
  return [
    h(
      'p',
      'place',
      link(failure, `${place.path}:${place.line}`),
      used_from.map(({ path, line }) => `, used from ${path}:${line}`),
    ),
    facts([
      ...each('page says', page_says),
      ...each('not healed', [not_healed]),
      ...each(candidates?.kind ?? '', candidates?.items ?? []),
      ...(session.attempt.later_failures ?? []).map((later): [string, Child] => [
        'also failed',
        link(later, `line ${later.place.line}: ${later.message}`),
      ]),
      ...each('page', [url]),
      ...(help ? [['help', prose(help)] satisfies [string, Child]] : []),
    ]),
  ];
}

function differenceList(session: Session, differences: Difference[]): HTMLElement {
  const title = session.subject.missed ? 'What the sabotage changed' : 'Different from the last passing run';
  const open = ({ step, request, kind }: Difference): void => {
    session.choose(step - 1);
    if (request !== undefined && session.trace?.requests[request]) session.emit('request', request);
    else session.emit('panel', kind === 'console' ? 'Console' : 'Step');
    session.emit('attention', undefined);
  };
  const entry = (difference: Difference): HTMLElement => {
    const words = [h('span', 'tag', `Step ${difference.step}`), ' ', h('span', '', prose(difference.text))];
    return h(
      'li',
      '',
      button('', () => open(difference), words),
    );
  };
  // Other data in the app would explain a slight one, so those stand back if there is any other.
  const slight = differences.every((it) => it.is_slight) ? [] : differences.filter((it) => it.is_slight);
  return h(
    'div',
    'problem differences',
    h('p', 'headline', title),
    h('ol', { 'aria-label': title }, differences.filter((it) => !slight.includes(it)).map(entry)),
    slight.length > 0 &&
      h(
        'details',
        '',
        h('summary', 'quiet', counted(slight.length, 'slight difference')),
        h('ol', '', slight.map(entry)),
      ),
  );
}
