// What the pages logged, threw and asked in dialogs.
import { button, fill, h, note, reveal, scrollable, type Child } from '../elements';
import type { Session } from '../session';
import type { Panel } from '../tabs';
import { moment } from '../wording';

/** A result knows less of a line than a trace does. */
export interface LogLine {
  level: string;
  text: string;
  step?: number;
  at?: number;
}

export function isErrorLine({ level }: LogLine): boolean {
  return ['error', 'uncaught', 'assert', 'failed', 'page'].includes(level);
}

export function consolePanel(session: Session): Panel {
  const { steps, uncaught_errors, console_errors, unplanned_dialogs } = session.attempt;
  const logged = steps.flatMap((record, step) => record.console?.map((text) => ({ level: '', text, step })) ?? []);
  const noted = Object.entries({
    uncaught: uncaught_errors,
    error: console_errors,
    dismissed: unplanned_dialogs,
  }).flatMap(([level, texts]) => texts.map((text) => ({ level, text })));
  return logPanel(session, 'Console', session.trace?.console ?? [...noted, ...logged], 'Nothing was logged.');
}

/** Lines of text, of which those of the chosen step stand out. */
export function logPanel(session: Session, name: string, lines: LogLine[], ifEmpty: string): Panel {
  const element = h('div', scrollable('panel log', name));
  let rows: HTMLElement[] | undefined;
  const row = (line: LogLine): HTMLElement => {
    const { level, text, step, at } = line;
    const link: Child = step !== undefined && button('link', () => session.choose(step), `Step ${step + 1}`);
    const tone = isErrorLine(line) ? 'bad' : level === 'warning' ? 'warn' : '';
    const cells = [link, at !== undefined && moment(at), level].map((it) => h('span', '', it));
    return h('div', tone, cells, h('pre', '', text));
  };
  const show = (): void => {
    if (element.hidden || !element.isConnected) return;
    if (!rows) fill(element, lines.length ? (rows = lines.map(row)) : note(ifEmpty));
    rows?.forEach((each, at) => each.classList.toggle('own', lines[at]?.step === session.at));
    const first = element.querySelector<HTMLElement>('.own');
    if (first) reveal(element, first.offsetTop, first.offsetHeight);
  };
  session.on('step', show);
  return { name, count: lines.length, errors: lines.filter(isErrorLine).length, element, onShown: show };
}
