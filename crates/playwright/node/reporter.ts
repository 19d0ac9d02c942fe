// A Playwright reporter that gives Trodden each result as a line of JSON.

interface Place {
  file: string;
  line: number;
  column: number;
}

interface Problem {
  message?: string;
  location?: Place;
}

interface Step {
  title: string;
  subtitle?: string;
  category: string;
  duration: number;
  location?: Place;
  error?: Problem;
  steps: Step[];
}

interface Project {
  name: string;
  dependencies: string[];
  teardown?: string;
  use: { baseURL?: string; browserName?: string; defaultBrowserType?: string };
}

interface Suite {
  parent?: Suite;
  _parallelMode?: string;
  project(): Project | undefined;
  titlePath(): string[];
}

interface Test {
  id: string;
  location: Place;
  parent: Suite;
  expectedStatus: string;
  retries: number;
  annotations: { type: string; description?: string }[];
  titlePath(): string[];
}

interface Outcome {
  status: string;
  retry: number;
  duration: number;
  error?: Problem;
  steps: Step[];
}

function send(message: object): void {
  console.log(
    `trodden:${JSON.stringify(message, (_, value) => (typeof value === 'string' ? value.toWellFormed() : value))}`,
  );
}

/** The test's own steps if it has any. Playwright's titles for its calls quote what was typed, so those are cut. */
function flatten(steps: Step[], depth: number): object[] {
  const named = steps.filter((step) => step.category === 'test.step');
  const listed = named.length || depth ? named : steps.filter((step) => ['pw:api', 'expect'].includes(step.category));
  return listed.flatMap((step) => [
    {
      title: [
        step.category === 'pw:api' ? step.title.replace(/^(\w+) ".*?"(?= |$)/s, '$1') : step.title,
        step.subtitle ?? '',
      ]
        .join(' ')
        .trim(),
      depth,
      millis: Math.max(0, Math.round(step.duration)),
      place: step.location,
      has_failed: !!step.error,
    },
    ...flatten(step.steps, depth + 1),
  ]);
}

/** After the root, the project and the file. */
function titleOf(test: Test): string {
  return test.titlePath().slice(3).join(' › ');
}

/** Names the outermost serial group around the suite. */
function serialGroup(suite: Suite | undefined): string | undefined {
  const own = suite?._parallelMode === 'serial' ? suite.titlePath().join('\n') : undefined;
  return suite && (serialGroup(suite.parent) ?? own);
}

function planned(test: Test, projects: Project[]): object {
  const { name = '', use = {} } = test.parent.project() ?? {};
  return {
    id: test.id,
    place: test.location,
    title: titleOf(test),
    project: name,
    browser: use.browserName ?? use.defaultBrowserType ?? 'chromium',
    base_url: use.baseURL,
    is_setup: projects.some((it) => it.dependencies.includes(name) || it.teardown === name),
    serial_group: serialGroup(test.parent),
    expected_status: test.expectedStatus,
  };
}

export default class Reporter {
  /** Trodden ends a run by closing this pipe, so that Playwright stops its workers and servers in good order. */
  constructor() {
    process.stdin
      .once('end', () => process.emit('SIGINT'))
      .resume()
      .unref();
  }

  onBegin({ projects }: { projects: Project[] }, suite: { allTests(): Test[] }): void {
    send({ kind: 'begin', tests: suite.allTests().map((test) => planned(test, projects)) });
  }

  onTestEnd(test: Test, { status, retry, duration, error, steps }: Outcome): void {
    const isAsExpected = status === test.expectedStatus;
    send({
      kind: 'attempt',
      id: test.id,
      retry,
      place: test.location,
      title: titleOf(test),
      status: status === 'skipped' || status === 'interrupted' ? status : isAsExpected ? 'passed' : 'failed',
      is_last: isAsExpected || status === 'skipped' || retry >= test.retries,
      millis: Math.max(0, Math.round(duration)),
      message: error?.message,
      error_place: error?.location,
      steps: flatten(steps, 0),
      secrets: test.annotations.flatMap(({ type, description = '' }) =>
        type.startsWith('secret ') ? [[type.slice('secret '.length), description]] : [],
      ),
    });
  }

  onError(error: Problem): void {
    send({ kind: 'error', message: error.message ?? 'Playwright failed' });
  }

  printsToStdio(): boolean {
    return true;
  }
}
