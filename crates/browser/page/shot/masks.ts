// Targets for masking elements whose content differs from run to run.
import { ancestry, encloses, parentOf } from '../dom';
import type { Target } from '../model';
import { targetsFor } from '../naming/targets';
import { resolve } from '../query';
import { shownText } from '../text';
import { surveyed } from './survey';

const MOST_MASKS = 5;
/** A mask covers all that it matches, so only these go by their tag alone. */
const RARE = 'aside, body, canvas, footer, form, header, main, nav, output, table, time, video';

/**
 * For each element to be masked, the targets that find it, best first. `pieces` are places in the last survey.
 * With `together`, or if they are many, what encloses them all is masked. Nothing is, if that would hide more than
 * `largest` square pixels.
 */
export function masksFor(pieces: number[], together: boolean, largest: number): Target[][] {
  const changed = [...new Set(pieces.map((index) => surveyed[index]))].filter((each) => each !== undefined);
  let chosen = changed.filter((inner) => !changed.some((outer) => outer !== inner && encloses(outer, inner)));
  if (chosen[0] && (together || chosen.length > MOST_MASKS)) {
    const around = ancestry(chosen[0]).find((outer) => changed.every((inner) => encloses(outer, inner)));
    chosen = around ? [around] : [];
  }
  const boxes = chosen.map((element) => element.getBoundingClientRect());
  const hidden = boxes.reduce((sum, { width, height }) => sum + width * height, 0);
  if (hidden > largest || chosen.some((element) => !element.isConnected || element.matches('html, body'))) return [];
  return chosen.map(lastingTargets);
}

function lastingTargets(element: Element): Target[] {
  const content = shownText(element).toLowerCase();
  const leansOnContent = (target: Target): boolean =>
    [target.name, target.text, target.has_text, target.label, target.title, target.alt].some(
      (wording) => typeof wording === 'string' && (/\d/.test(wording) || content.includes(wording.toLowerCase())),
    ) || [target.in, target.has].some((inner) => inner && leansOnContent(inner));
  const isOnlyMatch = (target: Target): boolean => {
    const [match, other] = resolve(target, document);
    return match === element && !other;
  };
  const named = targetsFor(element, { byContent: false }).filter(
    (it) => it.nth === undefined && !it.css && !leansOnContent(it),
  );
  return [...named, ...pathsTo(element)].filter(isOnlyMatch).slice(0, 4);
}

/** Ever longer selectors. Ids and classes with digits in them are taken for generated ones. */
function* pathsTo(element: Element): Generator<Target> {
  const isWritten = (name: string): boolean => /^[a-z][a-z_-]*$/i.test(name) && !/^(css|sc)-/.test(name);
  let below = '';
  for (let at: Element | null = element; at; at = parentOf(at)) {
    const { localName, classList, parentNode } = at;
    const [tag, id] = [CSS.escape(localName), at.getAttribute('id') ?? ''];
    if (isWritten(id)) yield { css: `#${id}${below}` };
    yield* [...classList].filter(isWritten).map((name) => ({ css: `${tag}.${name}${below}` }));
    if (at.matches(RARE)) yield { css: tag + below };
    const alike = [...(parentNode?.children ?? [])].filter((sibling) => sibling.localName === localName);
    below = ` > ${tag}${alike.length > 1 ? `:nth-of-type(${alike.indexOf(at) + 1})` : ''}${below}`;
  }
}
