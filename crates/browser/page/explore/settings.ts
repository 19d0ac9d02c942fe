// Taking back what a press has put into local storage, such as a closed panel, so that later pages look as a flow sees them.

let noted: Map<string, string> | undefined;

function storedItems(): Map<string, string> {
  return new Map(origin === 'null' ? [] : Object.entries(localStorage as Record<string, string>));
}

export function noteStorage(): void {
  noted = storedItems();
}

/** Does nothing in another document than the one that noted it. */
export function revertStorage(): void {
  for (const [key, value] of noted ? storedItems() : []) {
    const old = noted?.get(key);
    if (old === undefined) localStorage.removeItem(key);
    else if (old !== value) localStorage.setItem(key, old);
  }
  noted = undefined;
}
