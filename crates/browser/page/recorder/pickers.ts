// A select's list opens in a window of the browser's, which a streamed picture lacks. So the front end shows the list.
import { squeeze } from '../text';
import { state, tell } from './channel';
import { onInput } from './values';

let asking: HTMLSelectElement | undefined;

/** True if the event would have opened a list, and the front end has been asked instead. */
export function asksForOption(event: Event, hit: Element): boolean {
  if (!state.is_streamed || !(hit instanceof HTMLSelectElement) || hit.multiple || hit.size > 1) return false;
  const opens =
    event instanceof KeyboardEvent ? event.type === 'keydown' && event.key === ' ' : event.type === 'mousedown';
  if (!opens || hit.disabled) return false;
  event.preventDefault();
  hit.focus();
  asking = hit;
  tell('options', { labels: [...hit.options].map((option) => squeeze(option.label)) });
  return true;
}

export function choose(index: number): void {
  const select = asking;
  asking = undefined;
  if (!select || select.options[index]?.disabled !== false) return;
  select.selectedIndex = index;
  if (state.mode === 'recording') onInput(select);
  for (const type of ['input', 'change']) select.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
}
