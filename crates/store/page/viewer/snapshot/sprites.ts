// Icons that a `use` takes from another file. The frame may load none, so the icon is copied in.
import type { SavedElement, SavedNode } from '../model';
import type { Resources } from './resources';

let symbolCount = 0;

/** Points `use` at the nodes that are returned, which are to be its children. There they are not drawn by themselves. */
export function spriteSymbols(use: Element, saved: SavedElement, resources: Resources, base: string): SavedNode[] {
  const href = saved.attributes?.find(([name]) => name === 'href' || name === 'xlink:href')?.[1] ?? '';
  const [file, id] = href.split('#');
  if (!file) return [];
  const sprite = resources.drawing(file, base);
  const symbol = id ? sprite?.getElementById(id) : sprite?.documentElement;
  // Without that file, it has named the page itself.
  if (!symbol) return (use.setAttribute('href', `#${id}`), []);
  const copy = describeDrawing(symbol);
  const ownId = `trodden-symbol-${symbolCount++}`;
  copy.attributes?.push(['id', ownId]);
  use.setAttribute('href', `#${ownId}`);
  return [copy];
}

function describeDrawing(element: Element): SavedElement {
  // One `use` inside of another could lead round in a circle.
  const isLocal = ({ localName, value }: Attr): boolean => localName !== 'href' || value.startsWith('#');
  return {
    tag: element.localName,
    namespace: 'http://www.w3.org/2000/svg',
    attributes: [...element.attributes].filter(isLocal).map(({ name, value }) => [name, value]),
    children: [...element.childNodes].flatMap((node): SavedNode[] =>
      node instanceof Element ? [describeDrawing(node)] : node instanceof Text ? [node.data] : [],
    ),
  };
}
