// The worker's connection to Trodden: events go out and commands come in, each as a line of JSON.
import type * as net from 'node:net';
import type * as readline from 'node:readline';

/** What a Playwright run is for. Trodden writes it before it starts one. */
export interface Plan {
  port: number;
  token: string;
  /** The browser for a project that has not installed Playwright's own. */
  executable: string | null;
  /** The script that looks at pages. */
  look: string;
  /** By the tests' ids. Any other test is skipped, unless it is among the `untouched`. Without them, all are healed. */
  jobs?: Record<string, Job>;
  untouched?: string[];
}

export interface Job {
  /** Trodden only listens, and no call waits for it. */
  is_passive: boolean;
  /** A failure is what Trodden hopes for, so it need not cost a new worker. */
  may_fail?: boolean;
  /** Only the actions that can be healed wait. */
  heals?: boolean;
}

type Commands = Record<string, (args: never) => unknown>;

let socket: net.Socket | undefined;

export function tell(event: object): void {
  const line = JSON.stringify(event, (_, it: unknown) => (typeof it === 'string' ? it.toWellFormed() : it));
  socket?.write(`${line}\n`);
}

export function connect({ port, token }: Plan, commands: Commands): void {
  socket = (require('node:net') as typeof net).connect({ port, host: '127.0.0.1', noDelay: true });
  // With Trodden gone, nobody would answer the requests that the browser holds.
  socket.on('error', () => undefined).on('close', () => process.exit(1));
  (require('node:readline') as typeof readline).createInterface(socket).on('line', (line) => void obey(line, commands));
  tell({ kind: 'hello', token });
}

/** A command without an id wants no answer. */
async function obey(line: string, commands: Commands): Promise<void> {
  const { id, name, args } = JSON.parse(line) as { id?: number; name: string; args: never };
  let answer: object;
  try {
    answer = { value: (await commands[name]?.(args)) ?? null };
  } catch (error) {
    answer = { error: String(error) };
  }
  if (id !== undefined) tell({ kind: 'answer', id, ...answer });
}
