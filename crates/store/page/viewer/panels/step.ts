// The chosen step in its file, and what it waited for.
import { facts, fill, h, note, prose, scrollable, type Child } from '../elements';
import type { Session, ShownStep } from '../session';
import { sourceOfStep, type StepSource } from '../source';
import type { Panel } from '../tabs';
import { duration, moment } from '../wording';

const YAML_PART = /("(?:[^"\\]|\\.)*"|(?<![\w])'(?:[^']|'')*')|((?<=^|\s)#.*)|(\b[a-z_]+(?=:(?:\s|$)))/;
const NO_TRACE =
  'Only a trace has the lines and the pages. A flow leaves one when it fails, and always with `--trace`.';
/** As the style sheet has it. */
const LINE_HEIGHT = 18;

export function stepPanel(session: Session): Panel {
  const [code, about] = [h('div', scrollable('source', 'The flow')), h('div', scrollable('about', 'About the step'))];
  const centre = (): void => {
    const marked = code.querySelector<HTMLElement>('[aria-current]');
    if (marked) code.scrollTop = Math.round((marked.offsetTop - code.clientHeight / 2) / LINE_HEIGHT + 1) * LINE_HEIGHT;
  };
  session.follow(() => {
    const { step } = session;
    if (!step) return;
    const [source, place] = [sourceOfStep(session), step.failure?.place];
    const alone = place && sourceLine(place.text, place.line, step.tone);
    fill(code, source ? sourceLines(source, step.tone) : (alone ?? note(prose(NO_TRACE))));
    fill(about, stepFacts(step));
    centre();
  });
  new ResizeObserver(centre).observe(code);
  return { name: 'Step', element: h('div', 'panel halves', code, about) };
}

function sourceLines({ lines, from, to }: StepSource, tone: string): Child {
  return lines.map((line, at) => sourceLine(line, at + 1, at >= from && at < to ? tone : undefined));
}

/** Only the step's own lines have a tone. */
function sourceLine(line: string, number: number, tone?: string): Child {
  const coloured = line
    .split(YAML_PART)
    .map((part, at) => part && h('span', ['', 'string', 'quiet', 'key'][at % 4] ?? '', part));
  const marks = tone ? { class: tone, 'aria-current': 'true' } : '';
  return h('div', marks, h('span', 'number', String(number)), h('code', '', coloured));
}

function stepFacts({ words, began, millis, traced, failure }: ShownStep): Child {
  const place = traced ?? failure?.place;
  const known: [string, Child][] = [
    ['file', place && `${place.path}:${place.line}`],
    ['as', traced?.person],
    ['time', `${duration(millis)}, from ${moment(began)}`],
  ];
  const wait = (it: { reason: string; millis: number }): Child => {
    const bar = h('i', '');
    bar.style.width = `${Math.min(it.millis / (millis || 1), 1) * 100}%`;
    return h('li', '', h('span', '', prose(it.reason)), h('span', 'quiet', duration(it.millis)), bar);
  };
  return [
    h('p', 'headline', prose(words)),
    facts(known.filter(([, value]) => value)),
    !!traced?.waits.length && [h('p', 'label', 'While it waited'), h('ol', 'waits', traced.waits.map(wait))],
  ];
}
