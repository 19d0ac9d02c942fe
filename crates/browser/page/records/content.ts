// Taking a page's content away while its frame stays, and putting it back.
import { descendants, focusedElement, isVisible } from '../dom';
import { shownText, squeeze, textOf } from '../text';
import { DIALOG } from './forms';

const NAVIGATION = 'nav, [role=navigation], [role=banner], [role=contentinfo], [role=menubar]';
const MARGIN = 'header, footer, aside, [role=complementary]';
const HEADING = 'h1, h2, h3, [role=heading]';
const MOST_TEXTS = 10;
const STATEFUL = 'iframe, object, embed, dialog[open], :popover-open';

/** Each node that was taken away, with the mark that keeps its place. */
let removed: [node: ChildNode, mark: Comment][] = [];
let hidden: [element: HTMLElement, style: string][] = [];
let focused: Element | null = null;

export function mainPart(): Element | undefined {
  return descendants(document, 'main, [role=main]').find(isVisible);
}

/** `shared` are the lines that another page of the app has too. */
function contentNodes(shared: string[]): ChildNode[] {
  const [main, lines] = [mainPart(), new Set(shared)];
  const isFrame = (element: Element): boolean =>
    element.matches(NAVIGATION) ||
    element.matches('script, style, link') ||
    (element.matches(MARGIN) && !element.parentElement?.closest('main, [role=main], article, section, form')) ||
    (!!main &&
      !main.contains(element) &&
      !element.contains(main) &&
      !element.matches(DIALOG) &&
      !element.querySelector(DIALOG)) ||
    (element instanceof HTMLElement && lines.has(squeeze(element.innerText)) && !!squeeze(textOf(element)));
  const hasFrame = (element: Element): boolean =>
    element === main || descendants(element).some((it) => it === main || isFrame(it));
  const content: ChildNode[] = [];
  const sift = (parent: Node): void => {
    for (const node of parent.childNodes) {
      if (node instanceof Text && !lines.has(squeeze(node.data))) content.push(node);
      else if (!(node instanceof Element) || isFrame(node)) continue;
      else if (hasFrame(node)) sift(node.shadowRoot ?? node);
      else content.push(node);
    }
  };
  if (document.body) sift(document.body);
  return content;
}

/** The content's first headings, and its first lines. */
export function contentTexts(): [headings: string[], lines: string[]] {
  const parts = contentNodes([]).filter((node) => node instanceof HTMLElement && isVisible(node)) as HTMLElement[];
  const headings = parts
    .flatMap((part) => [part, ...descendants(part)])
    .filter((it) => it.matches(HEADING) && isVisible(it));
  const lines = parts
    .flatMap((part) => part.innerText.split(/[\n\t]/))
    .map(squeeze)
    .filter(Boolean);
  return [headings.slice(0, MOST_TEXTS).map(shownText), lines.slice(0, MOST_TEXTS)];
}

export function removeContent(shared: string[]): void {
  const content = contentNodes(shared);
  focused = focusedElement() ?? null;
  // A frame that is taken out loads anew, and a modal dialog would be modal no more.
  const mustStay = (node: ChildNode): node is HTMLElement =>
    node instanceof HTMLElement && (node.matches(STATEFUL) || !!node.querySelector(STATEFUL));
  hidden = content.filter(mustStay).map((element) => [element, element.style.cssText]);
  for (const [element] of hidden) element.style.setProperty('display', 'none', 'important');
  removed = content.filter((node) => !mustStay(node)).map((node) => [node, new Comment()]);
  for (const [node, mark] of removed) node.replaceWith(mark);
}

export function restoreContent(): void {
  for (const [node, mark] of removed.splice(0)) mark.replaceWith(node);
  for (const [element, style] of hidden.splice(0)) element.style.cssText = style;
  if (focused instanceof HTMLElement) focused.focus({ preventScroll: true });
}
