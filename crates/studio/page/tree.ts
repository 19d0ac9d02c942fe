// Ordering and nesting areas and flows, by dragging or by the arrow keys.
import { on, toast } from './dom';
import { post } from './forms';
import { pause, refresh, resume } from './live';

type Drop = 'before' | 'after' | 'into';

let dragged: HTMLElement | undefined;

const entryAround = (element: Element): HTMLElement | null => element.parentElement?.closest('[data-path]') ?? null;
const pathOf = (entry: Element | null | undefined): string => entry?.getAttribute('data-path') ?? '';
const isArea = (entry: Element | null): boolean => !!entry?.querySelector(':scope > .area');

async function place(entry: HTMLElement, into: string, before: Element | null): Promise<void> {
  const next = before === entry ? entry.nextElementSibling : before;
  const answer = await post('areas/place', new URLSearchParams({ path: pathOf(entry), into, before: pathOf(next) }));
  const problem = new DOMParser().parseFromString(answer.problem ?? '', 'text/html').body.textContent;
  const moved = `${into}/${pathOf(entry).split('/').at(-1)}`;
  await refresh();
  toast(problem || (answer.say ?? ''));
  document.querySelector<HTMLElement>(`[data-path="${CSS.escape(moved)}"] .grip`)?.focus();
}

function placeBy(entry: HTMLElement, other: Element | null, drop: Drop): void {
  if (!other?.matches('li')) return;
  if (drop === 'into') void place(entry, pathOf(other), null);
  else void place(entry, pathOf(entryAround(other)), drop === 'before' ? other : other.nextElementSibling);
}

/** The middle of an area's row takes a thing in. */
function dropOn(row: HTMLElement, { clientY }: DragEvent): Drop {
  const { top, height } = row.getBoundingClientRect();
  const share = (clientY - top) / height;
  if (row.matches('.area') && share > 0.3 && share < 0.7) return 'into';
  return share < 0.5 ? 'before' : 'after';
}

function markDrop(place?: HTMLElement, drop?: Drop): void {
  document.querySelectorAll<HTMLElement>('[data-drop]').forEach((each) => delete each.dataset.drop);
  if (place) place.dataset.drop = drop;
}

function endDrag(): void {
  dragged?.classList.remove('dragged');
  dragged = undefined;
  markDrop();
  resume();
}

function onArrow(grip: HTMLElement, event: KeyboardEvent): void {
  const entry = entryAround(grip);
  if (!entry || !event.key.startsWith('Arrow')) return;
  event.preventDefault();
  const [previous, parent] = [entry.previousElementSibling, entryAround(entry)];
  const above = document.querySelector<HTMLElement>('.crumbs [data-area]:last-child')?.dataset.area;
  if (event.key === 'ArrowUp') placeBy(entry, previous, 'before');
  else if (event.key === 'ArrowDown') placeBy(entry, entry.nextElementSibling, 'after');
  else if (event.key === 'ArrowRight' && isArea(previous)) placeBy(entry, previous, 'into');
  else if (event.key === 'ArrowLeft' && parent?.matches('li')) placeBy(entry, parent, 'after');
  else if (event.key === 'ArrowLeft' && above) void place(entry, above, null);
}

export function handleTree(): void {
  on('keydown', '.grip', onArrow);
  on('pointerdown', '.tree .row', (_, { button }) => button === 0 && pause());
  for (const end of ['pointerup', 'pointercancel']) document.addEventListener(end, () => dragged ?? resume());
  on('dragstart', '.tree .row', (row, { dataTransfer }) => {
    dragged = entryAround(row) ?? undefined;
    dragged?.classList.add('dragged');
    dataTransfer?.setData('text/plain', pathOf(dragged));
  });
  on('dragover', '.tree .row, [data-area]', (place, event) => {
    if (!dragged || dragged.contains(place)) return markDrop();
    event.preventDefault();
    markDrop(place, place.dataset.area ? 'into' : dropOn(place, event));
  });
  on('drop', '.tree .row, [data-area]', (target, event) => {
    const entry = dragged;
    event.preventDefault();
    endDrag();
    if (entry && target.dataset.area) void place(entry, target.dataset.area, null);
    else if (entry) placeBy(entry, entryAround(target), dropOn(target, event));
  });
  document.addEventListener('dragend', endDrag);
}
