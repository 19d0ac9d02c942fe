// The viewer's parts put together, and the keys that work anywhere in it.
import { button, h, note } from './elements';
import { consolePanel } from './panels/console';
import { elementPanel } from './panels/element';
import { networkPanel } from './panels/network';
import { stepPanel } from './panels/step';
import type { Session } from './session';
import { stage } from './stage';
import { stepList } from './steps';
import { summary } from './summary';
import { Tabs, type Panel } from './tabs';
import { Inspector } from './targets/inspector';
import { timeline } from './timeline';
import { sentence } from './wording';

export function viewerLayout(session: Session, trouble?: string): HTMLElement {
  const root = h('div', { class: 'viewer', tabindex: '-1' }, summary(session), trouble && note(trouble));
  if (!session.steps.length) return root;
  const inspector = new Inspector(session);
  const enlarge = (): unknown => (root.matches(':fullscreen') ? document.exitFullscreen() : root.requestFullscreen());
  const enlarger = button({ class: 'enlarge', 'aria-label': 'Full screen', title: 'Full screen (F)' }, enlarge);
  const hasSnapshots = !!session.trace?.snapshots.length;
  const panels = [stepPanel(session), networkPanel(session), consolePanel(session)];
  const [shown, all] = [
    stage(session, inspector, enlarger),
    hasSnapshots ? [...panels, elementPanel(inspector)] : panels,
  ];
  const hasLooks = !!session.trace || Object.keys(session.subject.files).length > 0;
  const cuts = session.trace?.cut ?? [];
  root.append(
    h(
      'div',
      hasLooks ? 'desk' : 'desk bare',
      timeline(session),
      h('div', 'middle', stepList(session), hasLooks && shown.element),
      panelArea(session, all),
      cuts.length > 0 && h('p', 'cut', h('b', '', 'Left out of this trace. '), cuts.map(sentence).join(' ')),
    ),
  );
  const keys: Record<string, () => unknown> = {
    j: () => session.choose(session.at + 1),
    k: () => session.choose(session.at - 1),
    b: () => shown.prefer('Before'),
    a: () => shown.prefer('After'),
    f: enlarge,
    t: () => root.querySelector<HTMLElement>('.target input')?.focus(),
    '/': () => (session.emit('panel', 'Network'), root.querySelector<HTMLElement>('[type=search]')?.focus()),
  };
  root.onkeydown = (event) => {
    const isTyping = (event.target as Element).matches('input:is([type=text], [type=search])');
    const act = keys[event.key.toLowerCase()];
    if (!act || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act();
  };
  return root;
}

function panelArea(session: Session, panels: Panel[]): HTMLElement {
  const show = (name: string): void => {
    tabs.set(panels, name);
    for (const panel of panels) panel.element.hidden = panel.name !== name;
    panels.find((panel) => panel.name === name)?.onShown?.();
  };
  const tabs = new Tabs('Details', 'tabs', show);
  for (const { element, name } of panels) Object.assign(element, { role: 'tabpanel', ariaLabel: name });
  session.on('panel', show);
  show('Step');
  const area = h(
    'div',
    'panels',
    tabs.element,
    panels.map((panel) => panel.element),
  );
  session.on('attention', () => area.scrollIntoView({ block: 'nearest' }));
  return area;
}
