// A flow's cleanup.
import { allowMoreTime, fail } from './common';

/** Runs `cleanup` however `steps` end. If both fail, the test fails for the reason that `steps` did. */
export async function withCleanup(
  steps: () => Promise<void>,
  cleanup: () => Promise<void>,
  when?: 'unless passed',
): Promise<void> {
  const failures: unknown[] = [];
  await steps().catch((error) => failures.push(error));
  if (when && !failures.length) return;
  allowMoreTime(30_000);
  await cleanup().catch((error) => failures.push(error));
  if (failures.length) throw failures[0];
}

/** For a cleanup, which may run although the step that stores a value never did. */
export const stored = (value: string | undefined) => value ?? fail('The step that stores this value did not run');
