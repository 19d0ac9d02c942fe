// Keeping a run's `{{unique}}` out of a screenshot.
//
// A cover would be as wide as the letters under it, and the rest of the line, or of the table, would move from run to
// run. So this alone changes the document: its text nodes hold fixed letters for the moment of the picture.
import { coverWith, onUncover } from '../cover';
import { descendants, isField, isRichText } from '../dom';

/** `unique` holds only letters and digits. */
export function withoutUnique(text: string, unique: string): string {
  return text.replace(new RegExp(unique, 'gi'), (found) => (found === unique ? 'x' : 'X').repeat(found.length));
}

export function replaceUnique(unique: string): void {
  const pattern = new RegExp(unique, 'gi');
  for (const element of descendants(document)) {
    if (element.matches('script, style, title')) continue;
    const nodes = [...element.childNodes, ...(element.shadowRoot?.childNodes ?? [])];
    const texts = nodes.filter((node) => node instanceof Text).filter((node) => node.data.search(pattern) >= 0);
    // The app would take a change of these for an edit.
    if (isField(element) ? element.value.search(pattern) >= 0 : texts.length && isRichText(element)) {
      coverWith(element, { color: 'transparent' });
      continue;
    }
    for (const node of texts) {
      const [real, shown] = [node.data, withoutUnique(node.data, unique)];
      node.data = shown;
      onUncover(() => {
        if (node.data === shown) node.data = real;
      });
    }
  }
}
