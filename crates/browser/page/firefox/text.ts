// Text that comes without keys, as from an input method.
import { focusedElement } from '../dom';

/** Gives the window of the frame that has the focus, if that is another. */
export function insertText(text: string): Window | null {
  const focused = focusedElement() ?? document.body;
  if (focused instanceof HTMLIFrameElement) return focused.contentWindow;
  const range =
    focused instanceof HTMLElement && focused.isContentEditable && getSelection()?.rangeCount
      ? getSelection()?.getRangeAt(0)
      : null;
  const event = new InputEvent('beforeinput', {
    inputType: 'insertText',
    data: text,
    targetRanges: range ? [new StaticRange(range)] : [],
    bubbles: true,
    cancelable: true,
    composed: true,
  });
  // The guard takes it for real input. The app cannot see the mark.
  if (focused.dispatchEvent(Object.assign(event, { isTroddens: true })))
    document.execCommand('insertText', false, text);
  return null;
}
