// Lists that grow at their end show their newest row. In between, the person may scroll back.
import { afterRefresh } from './live';

const seen = new WeakMap<Element, string | null>();

function follow(): void {
  for (const list of document.querySelectorAll('[data-follows]')) {
    if (seen.get(list) !== list.textContent) list.scrollTop = list.scrollHeight;
    seen.set(list, list.textContent);
  }
}

export function followLists(): void {
  afterRefresh.push(follow);
  follow();
}
