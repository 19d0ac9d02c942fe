// The elements that a target could be, for Rust to weigh.
import { closestAcross, forgetComputed } from '../dom';
import type { Target } from '../model';
import { functionalNames, spokenNames } from '../naming/alone';
import { preferences } from '../naming/preferences';
import { targetsFor } from '../naming/targets';
import { resolve } from '../query';
import { controlFor, fieldBehind, findControls, isDrawn } from './controls';
import { outlinePage, partsAround, type Outline, type Part } from './outline';
import { describer, type Traits } from './traits';

export interface Survey {
  page: string;
  candidates: Traits[];
  /** For each element or target that was asked about, the candidates that it comes to. */
  marked: number[][];
  in_scope?: number[];
}

/** Describing an element is the costly part, so a large page gives only its likeliest. */
const MOST_CANDIDATES = 200;
const RANKED_BY = new Set(['id', 'name', 'class', 'href', 'title', 'aria-label', 'placeholder', 'value']);

let candidateParts: Part[] = [];

/** The element, as the first of `marked`, among those that could be taken for it. */
export function surveyAround(element: Element): Survey {
  const outline = outlinePage();
  const own = controlFor(
    element,
    findControls(outline, () => false),
    outline,
  );
  return surveyOf(outline, own ? [describer(outline)(own)] : [], [[element]]);
}

/** What is like any of `sought`, and whatever each of `targets` matches. */
export function survey(sought: Partial<Traits>[], targets: Target[], scope: Target | null): Survey {
  forgetComputed();
  const matches = targets.map((target) => resolve(target, document).slice(0, MOST_CANDIDATES));
  const scopes = new Set(scope ? resolve(scope, document) : []);
  const found = surveyOf(outlinePage(), sought, matches);
  const isInScope = (part: Part): boolean => partsAround(part).some(({ element }) => scopes.has(element));
  return scopes.size
    ? { ...found, in_scope: candidateParts.flatMap((part, at) => (isInScope(part) ? [at] : [])) }
    : found;
}

function surveyOf(outline: Outline, sought: Partial<Traits>[], groups: Element[][]): Survey {
  const said = wordPattern(sought.flatMap(({ name, texts, hints }) => [name, ...(texts ?? []), ...(hints ?? [])]));
  const classes = sought.flatMap(({ role, attributes }) => (role ? [] : (attributes?.class?.split(/\s+/, 1) ?? [])));
  // An app may make anything clickable, and nothing in the markup need say so.
  const isWanted = ({ element, hasOwnText, first, end }: Part): boolean =>
    (hasOwnText && end - first === 1 && (outline.texts[first] ?? '').search(said) >= 0) ||
    classes.some((name) => element.classList.contains(name));
  const controls = findControls(outline, isWanted);
  const marked = groups.map((group) => group.flatMap((element) => controlFor(element, controls, outline) ?? []));
  candidateParts = [...new Set([...likeliest(controls, outline, said, sought), ...marked.flat()])];
  return {
    page: location.pathname + location.hash.replace(/\?.*/, ''),
    candidates: candidateParts.map(describer(outline)),
    marked: marked.map((parts) => parts.map((part) => candidateParts.indexOf(part))),
  };
}

function likeliest(controls: Part[], { texts }: Outline, said: RegExp, sought: Partial<Traits>[]): Part[] {
  if (controls.length <= MOST_CANDIDATES) return controls.filter(({ element }) => isDrawn(element));
  const markup = wordPattern(sought.flatMap(({ attributes }) => Object.values(attributes ?? {})));
  const context = wordPattern(sought.flatMap(({ row, before, after }) => [...(row ?? []), before, after]));
  const hits = controls.map((part) => {
    let [attributes, near] = ['', part];
    for (const name of part.element.getAttributeNames()) {
      if (RANKED_BY.has(name)) attributes += ` ${part.element.getAttribute(name)}`;
    }
    while (near.parent && near.end - near.first <= part.end - part.first + 1) near = near.parent;
    const own = `${texts.slice(part.first, Math.min(part.end, part.first + 4)).join(' ')} ${attributes}`;
    const beside = texts.slice(Math.max(near.first, part.first - 6), Math.min(near.end, part.end + 4)).join(' ');
    const words = new Set<string>();
    for (const word of own.match(said) ?? []) words.add(`said${word.toLowerCase()}`);
    for (const word of attributes.match(markup) ?? []) words.add(`markup${word.toLowerCase()}`);
    for (const word of beside.match(context) ?? []) words.add(`near${word.toLowerCase()}`);
    return words;
  });
  const counts = new Map<string, number>();
  for (const words of hits) for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
  const worth = (word: string): number => (word.startsWith('said') ? 3 : 1) / Math.sqrt(counts.get(word) ?? 1);
  const ranked = controls.map((part, index) => ({
    part,
    index,
    score: [...(hits[index] ?? [])].reduce((sum, word) => sum + worth(word), 0),
  }));
  ranked.sort((a, b) => b.score - a.score);
  const shown = ranked.values().filter(({ part }) => isDrawn(part.element));
  const best = [...shown.take(MOST_CANDIDATES)];
  return best.sort((a, b) => a.index - b.index).map(({ part }) => part);
}

/** Matches each word of the texts, where it stands as a word. */
function wordPattern(texts: (string | undefined)[]): RegExp {
  const words = [...new Set(texts.join(' ').match(/[\p{L}\p{N}]{2,}|\p{N}/gu))].slice(0, 40);
  return new RegExp(`(?<![a-z\\d])(?:${words.join('|') || '(?!)'})(?![a-z\\d])`, 'gi');
}

/** The targets that find a candidate of the last survey, best first. `typed` is what its row may be known by. */
export function nameCandidate(index: number, typed: string[], scope: Target | null): Target[] {
  const element = candidateParts[index]?.element;
  if (!element?.isConnected) return [];
  preferences.typed = typed;
  const field = fieldBehind(element);
  const names = targetsFor(field, {
    inRow: typed.length > 0 && !!closestAcross(field, 'tr, [role=row]'),
    isEnough: (target) => typed.every((value) => JSON.stringify(target).includes(value)),
  });
  // What the target is `in` was chosen by a person, and stays if it still holds the element.
  const scoped = scope
    ? [...spokenNames(field), ...functionalNames(field)].map((name) => ({ ...name, in: scope }))
    : [];
  const isOnlyMatch = (target: Target): boolean => {
    const [match, other] = resolve(target, document);
    return match === field && !other;
  };
  return [...scoped.filter(isOnlyMatch).slice(0, 1), ...names];
}
