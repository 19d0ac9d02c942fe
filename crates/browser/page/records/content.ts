// Taking a page's content away while its frame stays, and putting it back.
import { descendants, isVisible } from '../dom';
import { squeeze, textOf } from '../text';
import { DIALOG } from './forms';

const NAVIGATION = 'nav, [role=navigation], [role=banner], [role=contentinfo], [role=menubar]';
const MARGIN = 'header, footer, aside, [role=complementary]';

/** Each node that was taken away, with the mark that keeps its place. */
let removed: [node: Node, mark: Comment][] = [];
let hideout: ShadowRoot | undefined;

/** Unlike an insertion, this keeps frames loaded and fields as they are. */
function move(node: Node, parent: Node, before: Node | null): void {
  const mover = parent as Node & { moveBefore?: (node: Node, before: Node | null) => void };
  if (mover.moveBefore) mover.moveBefore(node, before);
  else parent.insertBefore(node, before);
}

export function mainPart(): Element | undefined {
  return descendants(document, 'main, [role=main]').find(isVisible);
}

/** `shared` are the lines that another page of the app has too. */
export function removeContent(shared: string[]): void {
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
  const content: Node[] = [];
  const sift = (parent: Node): void => {
    for (const node of parent.childNodes) {
      if (node instanceof Text && !lines.has(squeeze(node.data))) content.push(node);
      else if (!(node instanceof Element) || isFrame(node)) continue;
      else if (hasFrame(node)) sift(node.shadowRoot ?? node);
      else content.push(node);
    }
  };
  sift(document.body);
  const host = document.documentElement.appendChild(document.createElement('div'));
  host.hidden = true;
  hideout = host.attachShadow({ mode: 'closed' });
  removed = content.map((node) => [node, node.parentNode?.insertBefore(new Comment(), node) ?? new Comment()]);
  for (const [node] of removed) move(node, hideout, null);
}

export function restoreContent(): void {
  for (const [node, mark] of removed.splice(0)) {
    if (mark.parentNode && mark.isConnected) move(node, mark.parentNode, mark);
    mark.remove();
  }
  hideout?.host.remove();
}
