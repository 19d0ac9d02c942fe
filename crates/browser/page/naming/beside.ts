// The words that a person takes for the name of a control that has none.
import { ancestry } from '../dom';
import { textPieces } from './alone';

const CAPTIONED = 'input:not([type=hidden]), select, textarea, [contenteditable=true]';
const FARTHEST = 8;

/** The first text of the nearest thing around it that has any, unless that is about other fields too. */
export function textBeside(element: Element): string | undefined {
  for (const around of ancestry(element).drop(1).take(FARTHEST)) {
    const others = [...around.querySelectorAll(CAPTIONED)].filter(
      (field) => !element.contains(field) && field.checkVisibility(),
    );
    if (element.matches(CAPTIONED) && others.length) return undefined;
    const text = textPieces(around, element).find((piece) => /\p{L}/u.test(piece));
    if (text) return text;
  }
  return undefined;
}
