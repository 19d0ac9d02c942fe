// What decides how an element is drawn, and is not in its markup.

const PASSING_STATES = 'hover focus focus-within focus-visible target user-invalid user-valid indeterminate'.split(' ');
const IN_PASSING_STATE = PASSING_STATES.map((state) => `:${state}`).join();

export function statesOf(element: Element, tag: string): string[] | undefined {
  const states = element.matches(IN_PASSING_STATE) ? PASSING_STATES.filter((it) => element.matches(`:${it}`)) : [];
  if (tag.includes('-') && element.matches(':defined')) states.push('defined');
  return states.length ? states : undefined;
}

/** By the candidate of a `srcset` that the browser has taken. */
export function densityOf(image: HTMLImageElement): number | undefined {
  const sources =
    image.parentElement instanceof HTMLPictureElement ? image.parentElement.querySelectorAll('source') : [];
  const offered = [...sources, image].map(({ srcset }) => srcset).join(', ');
  for (const [, address = '', amount, unit] of offered.matchAll(/([^\s,]\S*)\s+([\d.]+)([wx])/g)) {
    if (URL.parse(address, document.baseURI)?.href !== image.currentSrc) continue;
    const density = Number(amount) / (unit === 'w' ? image.naturalWidth : 1);
    return Number.isFinite(density) ? density : undefined;
  }
  return undefined;
}
