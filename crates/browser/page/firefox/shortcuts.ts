// Chromium's editor has keys for bold, italic and underline. Firefox's has none, so there they work only if the page sees to it.

let lastShortcut: KeyboardEvent | undefined;

export function noteShortcut(event: KeyboardEvent): void {
  const [target] = event.composedPath();
  const isFormatting =
    (event.ctrlKey || event.metaKey) && !event.shiftKey && !event.altKey && /^[biu]$/.test(event.key);
  if (isFormatting && target instanceof HTMLElement && target.isContentEditable) lastShortcut = event;
}

/** True if such a key has been pressed since the last call, and the page has left it to the browser. */
export function wasShortcutLost(): boolean {
  const isLost = lastShortcut?.defaultPrevented === false;
  lastShortcut = undefined;
  return isLost;
}
