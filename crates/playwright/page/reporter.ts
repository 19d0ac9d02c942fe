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
  category: string;
  duration: number;
  location?: Place;
  error?: Problem;
  steps: Step[];
}

interface Test {
  id: string;
  location: Place;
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
      title: step.category === 'pw:api' ? step.title.replace(/^(\w+) ".*?"(?= |$)/s, '$1') : step.title,
      depth,
      millis: Math.max(0, Math.round(step.duration)),
      place: step.location,
      has_failed: !!step.error,
    },
    ...flatten(step.steps, depth + 1),
  ]);
}

export default class Reporter {
  onBegin(_: unknown, suite: { allTests(): Test[] }): void {
    send({ kind: 'begin', tests: suite.allTests().length });
  }

  onTestEnd(test: Test, { status, retry, duration, error, steps }: Outcome): void {
    const isAsExpected = status === test.expectedStatus;
    send({
      kind: 'attempt',
      id: test.id,
      place: test.location,
      // After the root, the project and the file.
      title: test.titlePath().slice(3).join(' › '),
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
