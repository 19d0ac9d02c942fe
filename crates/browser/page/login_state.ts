// What a page offers at a glance, for telling whether somebody is signed in.
import { descendants, isVisible } from './dom';
import { nameOf } from './names';
import { roleOf } from './roles';

export function loginState(): { route: string; asks_password: boolean; controls: string[] } {
  const controls = descendants(document)
    .values()
    .filter(
      (element) => ['button', 'heading', 'link', 'menuitem', 'textbox'].includes(roleOf(element)) && isVisible(element),
    );
  return {
    route: location.pathname + location.hash.replace(/\?.*/, ''),
    asks_password: descendants(document, 'input[type=password]').some(isVisible),
    controls: controls
      .take(150)
      .map((element) => `${roleOf(element)} ${nameOf(element).toWellFormed()}`)
      .toArray(),
  };
}
