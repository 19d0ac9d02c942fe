// Opens closed shadow roots for Trodden's own world. To the app's they still look closed.

export function openShadowRoots(): void {
  const closed = new WeakSet<object>();
  Element.prototype.attachShadow = new Proxy(Element.prototype.attachShadow, {
    apply(real, host: Element, [init]: [ShadowRootInit?]): ShadowRoot {
      if (init?.mode !== 'closed') return Reflect.apply(real, host, [init]) as ShadowRoot;
      const root = Reflect.apply(real, host, [{ ...init, mode: 'open' }]) as ShadowRoot;
      closed.add(root);
      return root;
    },
  });
  disguise(Element.prototype, 'shadowRoot', (root) => (closed.has(root as object) ? null : root));
  disguise(ShadowRoot.prototype, 'mode', (mode, root) => (closed.has(root) ? 'closed' : mode));
}

function disguise(prototype: object, name: string, shown: (real: unknown, of: object) => unknown): void {
  const real = Object.getOwnPropertyDescriptor(prototype, name)?.get;
  if (!real) return;
  const get = new Proxy(real, { apply: (_, of: object) => shown(Reflect.apply(real, of, []), of) });
  Object.defineProperty(prototype, name, { get });
}
