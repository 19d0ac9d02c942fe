// What one task costs an agent, with Trodden's MCP server and with Playwright's, on a Django admin.
//
//     TEST_PASSWORD=… node benchmarks/mcp.mjs ADMIN_URL LONG_LIST_PATH TRODDEN PLAYWRIGHT_MCP BROWSER
//
// The task: log in as "admin", add a user, and confirm that it is listed. Each form is seen before it is filled in. Bytes
// are those of the replies' JSON, pictures included.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';

const [admin, longList, trodden, playwright, browser] = process.argv.slice(2);
const password = process.env.TEST_PASSWORD;
const at = (path) => new URL(path, admin).href;
const sizeOf = (value) => Buffer.byteLength(JSON.stringify(value));

async function withTrodden(call) {
  await call('test', { url: admin });
  const signIn = { fill_form: { Username: 'admin', Password: '{{TEST_PASSWORD}}' } };
  await call('act', { steps: [signIn, { click: 'Log in' }, { goto: at('auth/user/add/') }] });
  const form = { Username: 'u{{unique}}', Password: 'Pw-{{unique}}-x', 'Password confirmation': 'Pw-{{unique}}-x' };
  const listed = [{ goto: at('auth/user/') }, { expect: { role: 'row', text: 'u{{unique}}' } }];
  await call('act', { steps: [{ fill_form: form }, { click: 'Save' }, ...listed] });
}

async function withPlaywright(call) {
  const name = `u${Date.now()}`;
  const submit = async (values, button) => {
    const page = await call('browser_snapshot', {});
    const ref = (words) => new RegExp(`"${words}:?"[^\\n]*?\\[ref=(\\w+)\\]`).exec(page)[1];
    const field = ([name, value]) => ({ name, type: 'textbox', target: ref(name), value });
    await call('browser_fill_form', { fields: Object.entries(values).map(field) });
    await call('browser_click', { target: ref(button) });
  };
  await call('browser_navigate', { url: admin });
  await submit({ Username: 'admin', Password: password }, 'Log in');
  await call('browser_navigate', { url: at('auth/user/add/') });
  await submit({ Username: name, Password: 'Pw-plum-kite-x', 'Password confirmation': 'Pw-plum-kite-x' }, 'Save');
  await call('browser_navigate', { url: at('auth/user/') });
  await call('browser_wait_for', { text: name });
}

const servers = {
  Trodden: {
    command: [resolve(trodden), 'mcp'],
    task: withTrodden,
    showList: (call) => call('act', { steps: [{ goto: longList }] }).then(() => call('look', {})),
  },
  'Playwright MCP': {
    command: [resolve(playwright), '--headless', '--isolated', '--no-sandbox', '--executable-path', browser],
    task: withPlaywright,
    showList: (call) => call('browser_navigate', { url: at(longList) }).then(() => call('browser_snapshot', {})),
  },
};

const figures = {};
for (const [name, { command, task, showList }] of Object.entries(servers)) {
  const cwd = mkdtempSync(join(tmpdir(), 'mcp-benchmark-'));
  const client = new Client({ name: 'benchmark', version: '1' });
  const env = { ...process.env, TRODDEN_CHROME: browser };
  await client.connect(new StdioClientTransport({ command: command[0], args: command.slice(1), cwd, env }));
  const sizes = [];
  const call = async (name, args) => {
    const { content, isError } = await client.callTool({ name, arguments: args });
    if (isError) throw new Error(`${name}: ${content[0].text}`);
    sizes.push(sizeOf(content));
    return content[0].text;
  };
  await task(call);
  figures[name] = {
    'tool list': sizeOf((await client.listTools()).tools),
    'task, calls': sizes.length,
    task: sizes.reduce((a, b) => a + b),
    'long list': await showList(call).then(() => sizes.at(-1)),
  };
  await client.close();
  rmSync(cwd, { recursive: true });
}
console.table(figures);
