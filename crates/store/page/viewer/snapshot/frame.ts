// Builds a snapshot in a frame that runs no script and loads nothing.
//
// The sandbox forbids scripts, forms and windows. The frame's own policy forbids every request, and that of the page around it
// forbids it to go anywhere. No markup from a trace is ever parsed into it, and neither pointer nor keyboard reaches it.
import type { SavedDocument } from '../model';
import { TreeBuilder } from './nodes';
import type { Resources } from './resources';

export interface BuiltSnapshot {
  document: Document;
  /** What the step's target matched. */
  targets: Element[];
  /** Its fonts and pictures have come, and so its layout is final. */
  loaded: Promise<unknown>;
}

const FRAME_HEAD =
  `<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data: blob:; font-src data: blob:">` +
  '<meta http-equiv="x-dns-prefetch-control" content="off">';
const DEEPEST_FRAME = 8;

/** The new frame takes the place of what `place` holds, once it is whole. */
export async function buildSnapshot(
  saved: SavedDocument,
  resources: Resources,
  place: HTMLElement,
): Promise<BuiltSnapshot> {
  const frame = Object.assign(document.createElement('iframe'), { title: 'Snapshot of the page', tabIndex: -1 });
  frame.ariaHidden = 'true';
  const size = { width: `${Number(saved.width)}px`, height: `${Number(saved.height)}px` };
  // A frame prefers the colour scheme of its element.
  Object.assign(frame.style, { ...size, colorScheme: saved.is_dark ? 'dark' : 'light', opacity: '0' });
  const opened = seal(frame, saved);
  place.append(frame);
  const built = await opened;
  const builders: TreeBuilder[] = [];
  await fillFrame(built, saved, resources, builders, 0);
  const settle = (): void => builders.forEach((builder) => builder.settle());
  // A dialog takes the focus as it opens, unless it is not drawn.
  frame.style.display = 'none';
  builders.forEach((builder) => builder.raise());
  frame.style.display = '';
  settle();
  frame.style.opacity = '';
  for (const earlier of [...place.children]) if (earlier !== frame) earlier.remove();
  const loaded = Promise.allSettled(builders.map((builder) => builder.loaded())).then(settle);
  return { document: built, targets: builders.flatMap((builder) => builder.targets), loaded };
}

/** Gives the frame's empty document, once the frame has been put into another. */
async function seal(frame: HTMLIFrameElement, saved: SavedDocument | undefined): Promise<Document> {
  // A document from `srcdoc` is never in quirks mode, and a frameset's frame takes none. Those are written.
  const isWritten = saved?.is_quirky || frame.localName === 'frame';
  frame.setAttribute('sandbox', 'allow-same-origin');
  if (!isWritten) frame.srcdoc = FRAME_HEAD;
  await new Promise((resolve) => frame.addEventListener('load', resolve, { once: true }));
  const inner = frame.contentDocument;
  if (!inner) throw new Error('its frame is gone');
  if (isWritten) {
    inner.open();
    inner.write(saved?.is_quirky ? FRAME_HEAD : `<!doctype html>${FRAME_HEAD}`);
    inner.close();
  }
  return inner;
}

async function fillFrame(
  empty: Document,
  saved: SavedDocument,
  resources: Resources,
  builders: TreeBuilder[],
  depth: number,
): Promise<void> {
  const inner: Promise<unknown>[] = [];
  const builder = new TreeBuilder(empty, saved, resources, (frame, shown) => {
    const opened = seal(frame, shown);
    if (shown && depth < DEEPEST_FRAME)
      inner.push(opened.then((it) => fillFrame(it, shown, resources, builders, depth + 1)));
  });
  builders.push(builder);
  builder.build();
  await Promise.all(inner);
}
