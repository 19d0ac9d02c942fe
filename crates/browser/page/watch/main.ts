// Runs in the app's own world before its code, in every run, for what no other world can see.
import { openShadowRoots } from './shadows';
import { shortTimersLeft, tapTimers, timersLeft } from './timers';

const TIMERS = Symbol.for('trodden timers');

if (!Object.hasOwn(globalThis, TIMERS)) {
  Object.defineProperty(globalThis, TIMERS, { value: { timersLeft, shortTimersLeft } });
  tapTimers();
  openShadowRoots();
}
