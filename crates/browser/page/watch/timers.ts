// Knows the page's timers, since a write or an error message that is put off waits behind one.
interface Timer {
  set: number;
  delay: number;
  repeats: boolean;
}

const timers = new Map<number, Timer>();
const now = performance.now.bind(performance);

export function tapTimers(): void {
  for (const [name, repeats] of [
    ['setTimeout', false],
    ['setInterval', true],
  ] as const) {
    globalThis[name] = new Proxy(globalThis[name], {
      apply(real, _, args: unknown[]): number {
        const id = Reflect.apply(real, globalThis, args) as number;
        const delay = Number(args[1]);
        if (delay > 0) timers.set(id, { set: now(), delay, repeats });
        if (timers.size > 1000)
          timers.forEach((it, old) => !it.repeats && it.set + it.delay < now() && timers.delete(old));
        return id;
      },
    });
  }
  for (const name of ['clearTimeout', 'clearInterval'] as const) {
    globalThis[name] = new Proxy(globalThis[name], {
      apply(real, _, args: unknown[]): void {
        timers.delete(args[0] as number);
        Reflect.apply(real, globalThis, args);
      },
    });
  }
}

/** For those that were set in the last `since` milliseconds, and for the first turn in that time of any that repeat. */
export function timersLeft(since: number, most: number): number {
  const began = now() - since;
  const due = ({ set, delay, repeats }: Timer): number =>
    repeats ? Math.max(set, began) + delay : set >= began ? set + delay : 0;
  const left = timers.values().map((timer) => due(timer) - now());
  return Math.ceil(Math.max(0, ...left.filter((millis) => millis <= most)));
}

/** For those of at most `longest` milliseconds that were set in the last `since`, and have yet to fire once. */
export function shortTimersLeft(since: number, longest: number): number {
  const recent = timers.values().filter(({ set, delay }) => set >= now() - since && delay <= longest);
  return Math.ceil(Math.max(0, ...recent.map(({ set, delay }) => set + delay - now())));
}
