// What Trodden asks about an action's element, before it lets the action go or gives it another.
import type { Frame, Locator, TestInfo } from '@playwright/test';
import { current, heldCall, type About } from './calls';
import { frameOf, unseen } from './channel';
import type { Plan } from './link';
import { elementOf, look, type Question } from './looking';

const INTO_FRAME = ' >> internal:control=enter-frame >> ';
/** A test that is this near its limit gets the time for a heal. */
const MARGIN = 1000;
const SHORTEST_WAIT = 5000;
const TIME_TO_HEAL = 15_000;
const LONGEST_LOOK_FOR_ELEMENT = 1000;

function placeOf(call: number): { frame: Frame; selector: string } {
  const { owner, params } = heldCall(call);
  return { frame: frameOf(owner) as Frame, selector: String(params.selector) };
}

/** Trodden has written the code, and it begins with `page`. */
function locatorOf(call: number, code: string): Locator & { _selector: string } {
  return new Function('page', `return ${code}`)(placeOf(call).frame) as Locator & { _selector: string };
}

/** The frame that the call's element would be in. */
async function innermostFrame(call: number): Promise<Frame> {
  const { frame, selector } = placeOf(call);
  if (!selector.includes(INTO_FRAME)) return frame;
  const owner = await elementOf(frame, selector.slice(0, selector.lastIndexOf(INTO_FRAME)), LONGEST_LOOK_FOR_ELEMENT);
  return (await unseen(frame, async () => owner?.contentFrame())) as Frame;
}

/** Waits for as long as the action would. True if the element has come. */
async function awaitElement(call: number, most: number | null): Promise<boolean> {
  const [{ frame, selector }, held, info] = [placeOf(call), heldCall(call), current.info as TestInfo];
  const [began, timeout] = [Date.now(), most ?? (held.params.timeout as number | undefined)];
  const waiting = elementOf(frame, selector, timeout).then(
    () => true,
    (error: Error) => ((held.error = most === null ? error : undefined), false),
  );
  let timer: NodeJS.Timeout | undefined;
  // Hooks that have a limit of their own make it look less than it is.
  const left = Math.max(current.began + info.timeout - began - MARGIN, SHORTEST_WAIT);
  const limit = new Promise<boolean>(
    (resolve) => (timer = info.timeout ? setTimeout(resolve, left, false) : undefined),
  );
  const hasCome = await Promise.race([waiting, limit]).finally(() => clearTimeout(timer));
  if (hasCome && held.params.timeout)
    held.params.timeout = Math.max(Number(held.params.timeout) - Date.now() + began, 1);
  if (!hasCome && most === null && info.timeout) {
    held.extraTime = Date.now() - began + TIME_TO_HEAL;
    info.setTimeout(info.timeout + held.extraTime);
  }
  return hasCome;
}

export function commandsForHealing(plan: Plan): Record<string, (args: never) => unknown> {
  return {
    count_matches({ call }: About): Promise<number> {
      const { frame, selector } = placeOf(call);
      return unseen(frame, () => frame.locator(selector).count());
    },
    await_element: ({ call, most }: About & { most: number | null }) => awaitElement(call, most),
    look_in_frame: async ({ call, ...question }: About & Question) =>
      look(await innermostFrame(call), question, plan.look),
    /** Asks about the only element that the code finds. */
    look_at({ call, code, ...question }: About & Question & { code: string }): Promise<unknown> {
      return unseen(placeOf(call).frame, async () => {
        const [element, other] = await locatorOf(call, code).elementHandles();
        return element && !other ? look(element, question, plan.look) : null;
      });
    },
    retarget({ call, code }: About & { code: string }): void {
      const held = heldCall(call);
      held.error = held.extraTime = undefined;
      Object.assign(held.params, { selector: locatorOf(call, code)._selector, strict: true });
    },
    /** It ends as it would have without Trodden. */
    leave_unhealed({ call }: About): void {
      const [held, info] = [heldCall(call), current.info as TestInfo];
      if (held.extraTime) info.setTimeout(info.timeout - held.extraTime);
      if (held.error) held.reject(held.error);
      else held.make().then(held.resolve, held.reject);
    },
    address: ({ call }: About) => placeOf(call).frame.url(),
    fail: ({ call, message }: About & { message: string }) => heldCall(call).reject(new Error(message)),
  };
}
