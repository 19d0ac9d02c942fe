// Running axe-core, which Rust has loaded into this world.

export interface AccessibilityCheck {
  tags: string[];
  except: string[];
}

interface Finding {
  /** A selector for each frame on the way, and in a shadow tree a list of them. */
  target: (string | string[])[];
  html: string;
  element?: Element;
}

interface Axe {
  configure(settings: object): void;
  getRules(): { ruleId: string; tags: string[] }[];
  run(
    root: Node,
    options: object,
  ): Promise<{ violations: { id: string; help: string; helpUrl: string; nodes: Finding[] }[] }>;
}

interface Violation {
  rule: string;
  help: string;
  help_url: string;
  element: string;
  html: string;
  kind: string;
}

declare const axe: Axe;

/** False if it is not loaded yet. */
export function prepareAxe(): boolean {
  if (!Object.hasOwn(globalThis, 'axe')) return false;
  // Its copies in the page's frames answer each other.
  axe.configure({ allowedOrigins: ['<unsafe_all_origins>'] });
  return true;
}

export async function violations(root: Node, check: AccessibilityCheck): Promise<Violation[] | { refused: string }> {
  const accepted = check.except.map((entry) => /^(\S+)\s*(.*)$/s.exec(entry.trim())?.slice(1) ?? []);
  const rules = axe.getRules();
  // A tag that is misspelt would select no rule, and any page would pass.
  const tag = check.tags.find((name) => !rules.some((rule) => rule.tags.includes(name)));
  if (tag) return { refused: `axe-core has no rule with the tag \`${tag}\`` };
  const unknown = accepted.find(([id]) => !rules.some((rule) => rule.ruleId === id));
  if (unknown) return { refused: `axe-core has no rule \`${unknown[0]}\`` };
  const runOnly = check.tags.length ? { runOnly: { type: 'tag', values: check.tags } } : {};
  // With `preload` it would fetch style sheets and media by itself.
  const found = await axe.run(root, { ...runOnly, elementRef: true, preload: false, resultTypes: ['violations'] });
  return found.violations.flatMap(({ id, help, helpUrl, nodes }) =>
    nodes
      .filter((node) => !accepted.some(([rule, selector]) => rule === id && (!selector || isMeant(node, selector))))
      .map((node) => ({
        rule: id,
        help,
        help_url: helpUrl.split('?')[0] ?? '',
        element: node.target.flat().join(' › '),
        html: /^<[^>]*>?/.exec(node.html)?.[0] ?? '',
        kind: node.element ? kindOf(node.element) : '',
      })),
  );
}

function isMeant({ element, target }: Finding, selector: string): boolean {
  return element ? element.matches(selector) : target.flat().at(-1) === selector;
}

/** Its tag, with its id or first class and that of the nearest element around it that has one. Digits may be made up. */
function kindOf(element: Element): string {
  const isLasting = (name: string): boolean => /^[a-z][a-z_-]*$/i.test(name);
  const markOf = (each: Element): string => {
    const name = [...each.classList].find(isLasting);
    return isLasting(each.id) ? `#${each.id}` : name ? `.${name}` : '';
  };
  let outer = markOf(element) ? null : element.parentElement;
  while (outer && !markOf(outer)) outer = outer.parentElement;
  const isTelling = outer && !outer.matches('html, body');
  return `${outer && isTelling ? `${markOf(outer)} ` : ''}${CSS.escape(element.localName)}${markOf(element)}`;
}
