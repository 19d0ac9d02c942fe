// What a screenshot shows, element by element, so that a difference in pixels can be put into words.
import { coveredParts } from '../cover';
import { ancestry, computed, contentsOf, descendants, isField } from '../dom';
import { Blocked, settings, type Box } from '../model';
import { nameOf } from '../names';
import { roleOf } from '../roles';
import { boxInViewport } from '../scrolling';
import { shorten, squeeze } from '../text';

/** Mirrors `Piece` in Rust. */
interface Piece {
  tag: string;
  what: string;
  text: string;
  area: [number, number, number, number];
  colour: string;
  background: string;
  border: string;
  font: string;
}

const MOST_PIECES = 2000;
const DRAWS_ITSELF = 'img, svg, canvas, video, iframe, embed, object, input, select, textarea, button, progress, meter';
const NO_COLOUR = 'rgba(0, 0, 0, 0)';

/** The elements of the last survey, in its order. */
export const surveyed: Element[] = [];

/** The pieces that show in `area` of the viewport, placed from its corner. */
export function surveyArea(area: Box): Piece[] {
  const holdsCovered = new Set([...coveredParts.elements, ...coveredParts.texts].flatMap((it) => [...ancestry(it)]));
  const pieces: Piece[] = [];
  surveyed.length = 0;
  for (const element of descendants(document)) {
    if (pieces.length === MOST_PIECES) break;
    if (!showsIn(element, area) || isUnderCover(element)) continue;
    const piece = pieceOf(element, area, holdsCovered.has(element));
    if (!piece) continue;
    pieces.push(piece);
    surveyed.push(element);
  }
  return pieces;
}

/** Blocks while a font, or an image that would show in `pictured` or else the viewport, is on its way. */
export function requireLoaded(pictured: Box | null): void {
  const area = pictured ?? { x: 0, y: 0, width: innerWidth, height: innerHeight };
  if (document.fonts.status === 'loading') throw new Blocked({ kind: 'differs', actual: 'a font is still loading' });
  for (const image of descendants(document, 'img') as HTMLImageElement[]) {
    const isBeacon = image.width === 1 && image.height === 1;
    // In a frame that is out of sight, a lazy image never begins to load.
    const mayNeverLoad = !pictured && image.loading === 'lazy';
    if (image.complete || isBeacon || mayNeverLoad || !showsIn(image, area) || isUnderCover(image)) continue;
    throw new Blocked({ kind: 'differs', actual: `the image ${shorten(image.src, 200)} is still loading` });
  }
}

function isUnderCover(element: Element): boolean {
  return coveredParts.elements.size > 0 && ancestry(element).some((each) => coveredParts.elements.has(each));
}

function showsIn(element: Element, area: Box): boolean {
  const box = element.getBoundingClientRect();
  const meets = ({ x, y, width, height }: Box): boolean =>
    box.left < x + width && box.right >= x && box.top < y + height && box.bottom >= y;
  if (!meets(area) || !element.checkVisibility({ visibilityProperty: true, opacityProperty: true })) return false;
  for (const outer of ancestry(element)) {
    const { clips, floats } = overflowOf(outer);
    if (clips && outer !== element && !meets(boxInViewport(outer))) return false;
    if (floats) break;
  }
  return true;
}

const overflowOf = computed((element) => {
  const { overflow, position, display } = getComputedStyle(element);
  return {
    clips: overflow !== 'visible' && display !== 'contents' && !element.matches('html, body'),
    floats: position === 'fixed' || position === 'absolute',
  };
});

/** Absent for an element that draws nothing of its own. */
function pieceOf(element: Element, origin: Box, holdsCovered: boolean): Piece | undefined {
  const style = getComputedStyle(element);
  const words = [...element.childNodes].filter((node) => node instanceof Text && node.data.trim());
  const background = style.backgroundColor === NO_COLOUR ? '' : hexColour(style.backgroundColor);
  const border = borderOf(style);
  const isBox = !!background || !!border || style.backgroundImage !== 'none' || element.matches(DRAWS_ITSELF);
  if (!isBox && !words.length) return undefined;

  // A paragraph is as wide as its column, and only its words show.
  const { x, y, width, height } = (isBox ? element : contentsOf(element)).getBoundingClientRect();
  const whole = isField(element) ? shownValue(element) : words.map((node) => node.textContent).join(' ');
  const text = coveredParts.texts.has(element) ? '' : shorten(squeeze(whole), 200);
  const ink = element instanceof SVGElement ? style.fill : style.color;
  return {
    tag: element.localName,
    what: pieceName(element, text, holdsCovered),
    text,
    area: [Math.round(x - origin.x), Math.round(y - origin.y), Math.round(width), Math.round(height)],
    colour: text || element instanceof SVGElement ? hexColour(ink) : '',
    background,
    border,
    font: text && `${style.fontWeight} ${style.fontSize} ${style.fontFamily.split(',')[0]?.replaceAll('"', '')}`,
  };
}

function shownValue(field: HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement): string {
  if (field instanceof HTMLSelectElement) return [...field.selectedOptions].map((option) => option.label).join(', ');
  if (field instanceof HTMLInputElement && field.matches('[type=checkbox], [type=radio]'))
    return field.checked ? 'checked' : 'unchecked';
  const isDotted =
    field.type === 'password' || getComputedStyle(field).getPropertyValue('-webkit-text-security') !== 'none';
  return isDotted ? '' : field.value;
}

function pieceName(element: Element, text: string, holdsCovered: boolean): string {
  const role = roleOf(element);
  const words = (holdsCovered ? '' : nameOf(element)) || (isField(element) ? '' : text);
  const hasRole = !['', 'generic', 'presentation', 'none'].includes(role);
  if (words) return `${hasRole ? role : 'text'} "${shorten(words, 40)}"`;
  if (hasRole) return role;
  const attribute = [settings.testIdAttribute, 'id', 'class'].find((name) => element.getAttribute(name));
  return `<${element.localName}${attribute ? ` ${attribute}="${shorten(element.getAttribute(attribute) ?? '', 30)}"` : ''}>`;
}

function borderOf(style: CSSStyleDeclaration): string {
  if (style.borderWidth === '0px') return '';
  const sides = ['top', 'right', 'bottom', 'left'].map((side) =>
    ['width', 'color'].map((part) => style.getPropertyValue(`border-${side}-${part}`)),
  );
  const drawnSides = sides.filter(([width, colour]) => width !== '0px' && colour !== NO_COLOUR);
  return [...new Set(drawnSides.map(([width, colour = '']) => `${width} ${hexColour(colour)}`))].join(', ');
}

/** Colours in other spaces stay as the browser writes them. */
function hexColour(colour: string): string {
  const channels = /^rgba?\((.*)\)$/.exec(colour)?.[1]?.split(',').map(Number);
  const bytes = channels?.map((value, index) => Math.round(index === 3 ? value * 255 : value));
  return bytes ? `#${bytes.map((byte) => byte.toString(16).padStart(2, '0')).join('')}` : colour;
}
