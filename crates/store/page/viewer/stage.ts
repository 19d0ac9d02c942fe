// What the chosen step looked like: its snapshots, its picture, its screenshot against the baseline, or the video.
import { comparisonView } from './comparison';
import { facts, fill, h, prose, scrollable, type Child } from './elements';
import { inspectablePage } from './page';
import { isFailing, type Session, type ShownStep } from './session';
import { holdsTarget } from './snapshot/nodes';
import { Tabs } from './tabs';
import { targetBar } from './targets/bar';
import type { Inspector } from './targets/inspector';
import { videoView } from './video';

const RUNS_KEEP = 'Runs with `--trace`, runs from Studio and verifications keep one of each step.';
const SABOTAGE_KEEPS = 'A sabotaged run keeps one of its last step.';

interface Stage {
  element: HTMLElement;
  /** Shows that view of each step that has it. */
  prefer(view: string): void;
}

export function stage(session: Session, inspector: Inspector, enlarger: HTMLElement): Stage {
  const [page, bar, video] = [inspectablePage(session, inspector), targetBar(session, inspector), videoView(session)];
  const [address, other] = [h('span', 'address'), h('div', 'other')];
  let preferred: string | undefined;
  let shown: { step: ShownStep; view?: string } | undefined;
  const prefer = (view: string): void => ((preferred = view), show());
  const tabs = new Tabs('View', 'switch', prefer);

  function show(): void {
    const { step } = session;
    if (!step) return;
    const snapshotAt = (at: number | null | undefined) => session.trace?.snapshots[at ?? -1];
    const [before, after] = [snapshotAt(step.traced?.before), snapshotAt(step.traced?.after)];
    const picture = session.addressOf(step.failure?.screenshot ?? step.record?.frame);
    const offered = {
      Before: before,
      After: after,
      Picture: picture,
      Screenshot: step.record?.screenshot,
      Video: video,
    };
    const views = Object.entries(offered).flatMap(([name, it]) => (it ? [name] : []));
    const wanted = [
      preferred,
      isFailing(step.record?.comparison) && 'Screenshot',
      step.tone !== 'bad' && before && holdsTarget(before.root) && !(after && holdsTarget(after.root)) && 'Before',
      ...['After', 'Before', 'Screenshot', 'Picture', 'Video'],
    ];
    const view = wanted.find((name) => name && views.includes(name)) || undefined;
    if (shown?.step === step && shown.view === view) return;
    shown = { step, view };
    tabs.set(
      views.map((name) => ({ name })),
      view,
    );
    const snapshot = view === 'Before' ? before : view === 'After' ? after : undefined;
    const url = (snapshot ?? after)?.url ?? step.failure?.url ?? step.traced?.outline?.url ?? '';
    Object.assign(address, { textContent: url, title: url });
    page.element.hidden = bar.hidden = !snapshot;
    other.hidden = !!snapshot || view === 'Video';
    video?.show(view === 'Video');
    page.show(snapshot);
    fill(
      other,
      view === 'Picture' && h('img', { class: 'picture', src: picture ?? '', alt: 'The page at this step' }),
      view === 'Screenshot' && comparisonView(session, step),
      !view && outlineView(step, session.subject.missed ? SABOTAGE_KEEPS : RUNS_KEEP),
    );
  }

  session.follow(show);
  session.on('scrub', (time) => {
    const { step } = session;
    if (step && (shown?.view === 'Before' || shown?.view === 'After'))
      prefer(time < step.began + step.millis / 2 ? 'Before' : 'After');
  });
  const top = h('div', 'bar', tabs.element, address, enlarger);
  return { element: h('div', 'stage', top, h('div', 'screen', page.element, other, video?.element), bar), prefer };
}

/** For a step of which no snapshot was kept. */
function outlineView({ traced }: ShownStep, why: string): Child {
  const outline = traced?.outline;
  const byRole = Map.groupBy(outline?.elements ?? [], ([role]) => role);
  const names = [...byRole].map(([role, all]): [string, Child] => [
    role,
    all.map(([, name]) => [h('span', 'chip', name || '(no name)'), ' ']),
  ]);
  return h(
    'div',
    scrollable('outline', 'What the page showed'),
    h('p', 'headline', 'No snapshot of this step'),
    h('p', 'quiet', prose(why)),
    outline && facts([...names, ['text', outline.text.trim().replace(/\s*[\n\t]\s*/g, ' · ')]]),
  );
}
