// All that the page says, by which the digests in a fingerprint are turned into words again.
import { descendants } from '../dom';

const LONGEST = 2000;

export function pageTexts(): string[] {
  const texts = new Set<string>();
  for (const element of descendants(document, ':not(script, style)')) {
    for (const { name, value } of element.attributes) if (!/^(?:class|style|d)$/.test(name)) texts.add(value);
    for (let node = element.firstChild; node; node = node.nextSibling) if (node instanceof Text) texts.add(node.data);
  }
  return [...texts].map((text) => text.slice(0, LONGEST).toWellFormed());
}
