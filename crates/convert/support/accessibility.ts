// Checks with axe-core, which the project has to have installed.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { test as base, type Locator, type Page } from '@playwright/test';
import { ignore, isPage } from './common';

type Finding = { target: string[]; element?: Element };
type Axe = {
  run(root: Node, options: object): Promise<{ violations: { id: string; help: string; nodes: Finding[] }[] }>;
};

/** An entry of `except` is a rule's id, which a CSS selector for the elements that may break it can follow. */
export async function violations(
  on: Page | Locator,
  check: { tags?: string[]; except?: string[] } = {},
): Promise<string[]> {
  const source = readFileSync(createRequire(base.info().file).resolve('axe-core/axe.min.js'), 'utf8');
  const load = `window.axe || (() => { ${source}\n axe.configure({ allowedOrigins: ['<unsafe_all_origins>'] }) })(); 0`;
  await Promise.all((isPage(on) ? on : on.page()).frames().map((frame) => frame.evaluate(load).catch(ignore)));
  return (isPage(on) ? on.locator(':root') : on).evaluate(async (root, { tags, except = [] }) => {
    const options = { ...(tags && { runOnly: { type: 'tag', values: tags } }), elementRef: true, preload: false };
    const found = await (Reflect.get(window, 'axe') as Axe).run(root.matches(':root') ? document : root, options);
    const accepted = except.map((entry) => /^(\S+)\s*([^]*)$/.exec(entry.trim()) ?? []);
    const isAccepted = (id: string, { element }: Finding) =>
      accepted.some(([, rule, selector]) => rule === id && (!selector || element?.matches(selector)));
    return found.violations.flatMap(({ id, help, nodes }) =>
      nodes.filter((node) => !isAccepted(id, node)).map((node) => `${id}: ${help}: ${node.target.join(' ')}`),
    );
  }, check);
}
