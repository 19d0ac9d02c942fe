// Listening on the document, so that parts of the page may come and go.

/** Calls `handle` for each event of that type within an element that matches `selector`. */
export function on<Type extends keyof DocumentEventMap, Found extends Element = HTMLElement>(
  type: Type,
  selector: string,
  handle: (found: Found, event: DocumentEventMap[Type]) => unknown,
): void {
  const listener = (event: DocumentEventMap[Type]): void => {
    const found = event.target instanceof Element && event.target.closest<Found>(selector);
    if (found) handle(found, event);
  };
  document.addEventListener(type, listener, { passive: false });
}

let toastTimer: number | undefined;

export function toast(message: string): void {
  const place = document.getElementById('toast');
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => place?.replaceChildren(), 6000);
  place?.replaceChildren(message);
}

export function fieldOf(form: HTMLFormElement, name: string): HTMLInputElement {
  return form.querySelector(`[name="${name}"]`) as HTMLInputElement;
}
