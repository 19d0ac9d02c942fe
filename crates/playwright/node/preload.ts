// Node loads this into each of Playwright's processes. In a worker, it follows the tests by what that tells its runner.
import type { TestInfo } from '@playwright/test';
import type * as fs from 'node:fs';
import type * as modules from 'node:module';
import { commandsForCalls, current, failHeldCalls, watchCalls } from './calls';
import type { Owner } from './channel';
import { commandsForHealing } from './healing';
import { forgetLocators } from './locators';
import { connect, tell, type Plan } from './link';
import { sendCdp } from './network';
import { usersPlaces } from './stack';

interface Dispatched {
  testId: string;
  stepId: string;
  parentStepId?: string;
  title: string;
  category: string;
  error?: { message?: string };
}

type Info = TestInfo & { _timeoutManager?: { withRunnable(...args: unknown[]): Promise<unknown> } };

/** Trodden's looks take time that the test has not allowed for. */
const MORE_TIME = 30_000;

let plan: Plan | undefined;
let info: Info | undefined;
let beforeHooks: string | undefined;
let endFinishing: (() => void) | undefined;
/** The assertions that have begun and not ended. */
const openAssertions = new Set<string>();

function start(test: Info): Plan {
  const read = (require('node:fs') as typeof fs).readFileSync(process.env.TRODDEN_PLAN ?? '', 'utf8');
  const started = JSON.parse(read) as Plan;
  const attribute = JSON.stringify(test.project.use.testIdAttribute ?? 'data-testid');
  started.look += `;globalThis[Symbol.for('trodden.look')]('useTestIds', null, [${attribute}])`;
  watchCalls((fromPlaywright('playwright-core') as { chromium: Owner }).chromium, started);
  connect(started, {
    ...commandsForCalls(started),
    ...commandsForHealing(started),
    cdp: sendCdp,
    give_up: () => failHeldCalls() || info?.setTimeout(1),
    finished: () => endFinishing?.(),
  });
  return started;
}

/** The copy that this worker runs on. */
function fromPlaywright(name: string): unknown {
  return (require('node:module') as typeof modules).createRequire(process.argv[1] ?? '')(name);
}

function beginTest(id: string): void {
  info = (fromPlaywright('playwright/test') as { test: { info(): Info } }).test.info();
  plan ??= start(info);
  Object.assign(current, { info, began: Date.now() });
  // Up to 1.49 no flag says so.
  if (plan.jobs) Object.assign(info.config, { updateSnapshots: 'none' });
  const job = plan.jobs ? plan.jobs[id] : { is_passive: true, heals: true };
  current.job = info.expectedStatus === 'skipped' ? undefined : job;
  if (!current.job && !plan.untouched?.includes(id)) info.expectedStatus = 'skipped';
  if (current.job?.is_passive === false && info.timeout) info.setTimeout(info.timeout + MORE_TIME);
  if (current.job) tell({ kind: 'test', id, retry: info.retry });
}

/** Keeps the hooks from tidying until Trodden has seen what the test's body has left. */
function finishBody(test: Info): void {
  const status = test.status;
  if (current.job?.may_fail && (status === 'failed' || status === 'timedOut')) test.expectedStatus = status;
  const timeouts = current.job?.is_passive ? undefined : test._timeoutManager;
  tell({ kind: 'finish', has_failed: test.errors.length > 0 });
  if (!timeouts) return;
  const finishing = new Promise<void>((resolve) => (endFinishing = resolve));
  const withRunnable = timeouts.withRunnable.bind(timeouts);
  timeouts.withRunnable = (...args) => finishing.then(() => withRunnable(...args));
}

function beginStep(test: Info, { stepId: id, parentStepId, title, category }: Dispatched): void {
  if (category === 'hook' && !parentStepId && title === 'Before Hooks') beforeHooks = id;
  else if (category === 'hook' && !parentStepId && title === 'After Hooks') finishBody(test);
  else if (category === 'expect' || category === 'pw:api') {
    const is_nested = openAssertions.has(parentStepId ?? '');
    if (category === 'expect') openAssertions.add(id);
    // Its call follows at once, if it has one.
    current.step = id;
    tell({ kind: 'begin', id, title, is_assertion: category === 'expect', is_nested, places: usersPlaces() });
  }
}

function endStep({ stepId: id, error }: Dispatched): void {
  openAssertions.delete(id);
  if (current.step === id) current.step = undefined;
  tell(id === beforeHooks ? { kind: 'body' } : { kind: 'end', id, error: error && (error.message ?? '') });
}

function endTest({ status, errors }: Info): void {
  const described = errors.map(({ message = '', stack = '' }) => ({ message, places: usersPlaces(stack) }));
  tell({ kind: 'done', status, errors: described });
  current.job = current.page = current.step = undefined;
  forgetLocators();
}

function follow(method: string, params: Dispatched): void {
  if (method === 'testBegin') beginTest(params.testId);
  else if (!info || !current.job) return;
  else if (method === 'stepBegin') beginStep(info, params);
  else if (method === 'stepEnd') endStep(params);
  else if (method === 'testEnd') endTest(info);
}

const sendToRunner = process.send?.bind(process) as ((...args: unknown[]) => boolean) | undefined;
if (sendToRunner) {
  process.send = (message: { method?: string; params: { method: string; params: Dispatched } }, ...rest: unknown[]) => {
    if (message?.method === '__dispatch__') follow(message.params.method, message.params.params);
    return sendToRunner(message, ...rest);
  };
}
