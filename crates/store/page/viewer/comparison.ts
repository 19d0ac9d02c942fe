// A screenshot beside its baseline, and what changed.
import { fill, h, scrollable, type Child } from './elements';
import type { Session, ShownStep } from './session';
import { Tabs } from './tabs';
import { sentence } from './wording';

export function comparisonView(session: Session, { record }: ShownStep): HTMLElement {
  const comparison = record?.comparison;
  const earlier = comparison?.outcome === 'unsteady' ? 'Earlier' : 'Baseline';
  const files = { [earlier]: comparison?.expected, Actual: record?.screenshot, Difference: comparison?.difference };
  const picture = (name: string): Child => {
    const src = session.addressOf(files[name]);
    return src && h('img', { src, alt: name });
  };
  const slider = (): Child => {
    const range = h('input', { type: 'range', max: '100', step: '0.5', 'aria-label': `${earlier} against actual` });
    const layers = h('div', 'layers', picture('Actual'), h('div', 'upper', picture(earlier)), range);
    range.oninput = () => layers.style.setProperty('--split', `${range.value}%`);
    return h('div', '', h('p', 'captions', h('span', '', `◂ ${earlier}`), h('span', '', 'Actual ▸')), layers);
  };
  const kept = Object.keys(files).filter((name) => session.addressOf(files[name]));
  const modes = (kept.length === 3 ? ['Slider', ...kept] : kept).map((name) => ({ name }));
  const place = h('div', 'pictures');
  const show = (mode: string): void => (
    tabs.set(modes, mode),
    fill(place, mode === 'Slider' ? slider() : picture(mode))
  );
  const tabs = new Tabs('Picture', 'switch', show);
  show(modes[0]?.name ?? '');
  const lines = [
    ...(comparison?.differences.map(({ description }) => description) ?? []),
    ...(comparison?.proposed_masks.map((mask) => `proposed mask: ${mask}`) ?? []),
  ];
  const headline = h('p', 'headline', sentence(session.subject.headlines[session.at] ?? 'screenshot'));
  return h(
    'div',
    scrollable('comparison', 'Screenshot'),
    h(
      'div',
      'heading',
      h('div', '', headline, h('p', 'quiet', comparison?.baseline)),
      modes.length > 1 && tabs.element,
    ),
    place,
    h(
      'ul',
      '',
      lines.map((line) => h('li', '', line)),
    ),
  );
}
