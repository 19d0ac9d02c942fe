// A snapshot on the stage, scaled to fit, under a sheet of glass that takes the pointer and shows the marks.
import { fill, h, note, positionAfter } from './elements';
import type { SavedDocument } from './model';
import type { Session } from './session';
import { buildSnapshot } from './snapshot/frame';
import { boxOf, elementUnder, scrollAround } from './snapshot/geometry';
import { Resources } from './snapshot/resources';
import type { Inspector } from './targets/inspector';
import { reasonOf } from './wording';

const MOST_MARKS = 200;
const KEY_SCROLL = 60;

export function inspectablePage(
  session: Session,
  inspector: Inspector,
): { element: HTMLElement; show(snapshot: SavedDocument | undefined): void } {
  const resources = new Resources(session.trace?.resources ?? {}, (blob) => session.keep(blob));
  const glass = h('div', { class: 'glass', tabindex: '0', role: 'group', 'aria-label': 'The page' });
  const [frames, trouble] = [h('div', 'frames'), h('div', 'trouble')];
  const sheet = h('div', 'sheet', frames, glass);
  const element = h('div', 'page', sheet, trouble);
  let wanted: SavedDocument | undefined;
  let built: SavedDocument | undefined;
  let isBuilding = false;
  let scale = 1;
  let hovered: Element | undefined;

  function fit(): void {
    if (!built || !element.clientWidth) return;
    scale = Math.min(element.clientWidth / built.width, element.clientHeight / built.height, 1);
    Object.assign(sheet.style, { width: `${built.width * scale}px`, height: `${built.height * scale}px` });
    frames.style.scale = String(scale);
    mark();
  }

  function mark(): void {
    const { snapshot, matches } = inspector;
    if (!snapshot) return fill(glass);
    const box = (className: string, marked: Element, label?: string): HTMLElement => {
      const { x, y, width, height } = boxOf(marked, snapshot.document);
      const made = h('div', `mark ${className}`, label && h('span', y * scale < 64 ? 'below' : '', label));
      const [left, top, wide, high] = [x, y, width, height].map((length) => `${length * scale}px`);
      Object.assign(made.style, { left, top, width: wide, height: high });
      made.classList.toggle('leftwards', x > (built?.width ?? 0) / 2);
      made.hidden = !width && !height;
      return made;
    };
    fill(
      glass,
      snapshot.targets.slice(0, MOST_MARKS).map((target) => box('aimed', target)),
      !inspector.isStepsOwn && matches.slice(0, MOST_MARKS).map((match) => box('matched', match)),
      hovered && box('hovered', hovered, inspector.labelOf(hovered)),
    );
  }

  /** One at a time, so that scrubbing builds only the snapshots at which it rests. */
  async function build(): Promise<void> {
    if (isBuilding || !wanted || !element.isConnected) return;
    const next = wanted;
    isBuilding = true;
    const isNew = next !== built;
    try {
      const snapshot = isNew ? await buildSnapshot(next, resources, frames) : inspector.snapshot;
      [built, hovered] = [next, undefined];
      fill(trouble);
      fit();
      if (wanted) inspector.inspect(snapshot);
      else clear();
      if (isNew) void snapshot?.loaded.then(mark);
    } catch (error) {
      clear();
      fill(trouble, note(`This snapshot cannot be shown: ${reasonOf(error)}.`));
    }
    isBuilding = false;
    element.ariaBusy = String(!!wanted && wanted !== next);
    if (wanted !== next) await build();
  }

  function clear(): void {
    [built, hovered] = [undefined, undefined];
    fill(frames);
    inspector.inspect(undefined);
  }

  function under({ clientX, clientY }: MouseEvent): Element | undefined {
    const { left, top } = glass.getBoundingClientRect();
    const shown = inspector.snapshot?.document;
    return shown && elementUnder(shown, (clientX - left) / scale, (clientY - top) / scale);
  }

  function hover(next: Element | undefined): void {
    if (next === hovered) return;
    hovered = next;
    mark();
  }

  const meant = (event: MouseEvent): Element | undefined => inspector.meantBy(under(event), event.altKey);
  glass.onpointermove = (event) => hover(meant(event));
  glass.onpointerleave = () => hover(undefined);
  glass.onclick = (event) => inspector.pick(meant(event));
  glass.onwheel = (event) => {
    if (event.ctrlKey || !scrollAround(under(event), event.deltaX, event.deltaY)) return;
    event.preventDefault();
    mark();
  };
  glass.onkeydown = (event) => {
    const [shown, middle] = [inspector.snapshot?.document, 1000];
    const to = positionAfter(event, middle, 2 * middle);
    if (!shown || !built || to === undefined) return;
    const [by, isSideways] = [(to - middle) * KEY_SCROLL, /Left|Right/.test(event.key)];
    scrollAround(elementUnder(shown, built.width / 2, built.height / 2), isSideways ? by : 0, isSideways ? 0 : by);
    mark();
  };
  inspector.onChange(mark);
  // It is first told of its size once it is in the document, where alone a frame can be built.
  new ResizeObserver(() => (built || trouble.hasChildNodes() ? fit() : void build())).observe(element);

  const show = (snapshot: SavedDocument | undefined): void => {
    wanted = snapshot;
    element.ariaBusy = String(!!snapshot);
    if (snapshot) void build();
    else if (!isBuilding) clear();
  };
  return { element, show };
}
