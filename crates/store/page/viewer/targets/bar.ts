// The field in which a target is tried, and the button that puts it into the flow.
import { fill, h } from '../elements';
import type { Session } from '../session';
import { sourceOfStep } from '../source';
import { counted, sentence } from '../wording';
import type { Inspector } from './inspector';

/** As Studio's actions answer. */
interface Answer {
  say: string | null;
  /** HTML. */
  problem: string | null;
}

export function targetBar(session: Session, inspector: Inspector): HTMLElement {
  const { retarget } = session.subject;
  const placeholder = 'Point at the page, or type { role: button, name: Save }';
  const field = h('input', { type: 'text', placeholder, spellcheck: 'false', autocomplete: 'off' });
  const [count, outcome] = [h('output', { 'aria-label': 'Matches' }), h('p', { class: 'outcome', role: 'alert' })];
  const apply = h('button', 'primary', 'Apply to the step');
  const form = h('form', 'target', h('label', '', 'Target ', field), count, retarget && apply, outcome);
  const tell = (tone: string, words?: string): void => {
    outcome.className = `outcome ${tone}`;
    fill(outcome, words && sentence(words));
  };
  field.oninput = () => inspector.type(field.value);
  inspector.onChange(() => {
    const { text, matches, mistake, stepsOwn, isStepsOwn } = inspector;
    if (field.value !== text) field.value = text;
    const isTried = !!text.trim() && !mistake;
    count.className = `tag ${matches.length === 1 ? 'good' : matches.length ? 'warn' : 'bad'}`;
    fill(count, isTried && (matches.length ? counted(matches.length, 'match', 'matches') : 'No match'));
    apply.hidden = stepsOwn === undefined;
    apply.disabled = !isTried || isStepsOwn;
    tell('bad', mistake);
  });
  form.onsubmit = async (event) => {
    event.preventDefault();
    const source = sourceOfStep(session);
    if (!retarget || !source || apply.disabled || apply.hidden) return;
    apply.disabled = true;
    const body = new URLSearchParams({
      path: source.path,
      line: String(source.from + 1),
      was: source.lines.slice(source.from, source.to).join('\n'),
      target: inspector.text,
      unique: session.trace?.unique ?? '',
    });
    const reply = await fetch(retarget, { method: 'POST', body }).catch(() => undefined);
    const answer: Answer = reply?.ok
      ? await reply.json()
      : { say: null, problem: 'Studio does not answer. Is it still running?' };
    if (answer.problem === null) return tell('good', answer.say ?? '');
    apply.disabled = false;
    tell('bad', new DOMParser().parseFromString(answer.problem, 'text/html').body.textContent);
  };
  return form;
}
