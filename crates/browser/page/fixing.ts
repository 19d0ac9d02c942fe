// A flow's `clock` and `seed`. Pages and exported tests each have this file, and a test keeps the two the same.

export interface Fixed {
  clock: number | null;
  seed: number | null;
}

/** Runs in the app's own world, before the app does. An export sends it there as text, so it uses nothing outside. */
export function fixInPage(fixed: Fixed): void {
  /** The date stands still, and timers run as ever. */
  function fixClock(now: number): void {
    const RealDate = Date;
    // A framework may ignore an event that is no newer than its handler, so each event that asks gets a millisecond more.
    let [ticks, lastEvent]: [number, Event | undefined] = [0, undefined];
    const noteEvent = (event: Event | undefined): void => {
      if (event && event !== lastEvent) [ticks, lastEvent] = [ticks + 1, event];
    };
    // Within a shadow tree there is no `window.event`.
    for (const type of ['click', 'input', 'keydown']) addEventListener(type, noteEvent, true);
    // A debounce asks whether its delay has passed. Within a timer that input has set, it has.
    let [waited, lastInput] = [0, -Infinity];
    for (const type of ['click', 'input', 'keyup', 'scroll', 'resize'])
      addEventListener(type, () => (lastInput = performance.now()), true);
    window.setTimeout = new Proxy(window.setTimeout, {
      apply(real, _, [handler, delay, ...rest]: unknown[]): number {
        const afterDelay = (...given: unknown[]): void => {
          waited = Number(delay) || 0;
          queueMicrotask(() => (waited = 0));
          (handler as (...given: unknown[]) => void).apply(window, given);
        };
        const isForInput = typeof handler === 'function' && performance.now() - lastInput < 200;
        return Reflect.apply(real, window, [isForInput ? afterDelay : handler, delay, ...rest]) as number;
      },
    });
    RealDate.now = () => {
      if (window.event?.target instanceof Element) noteEvent(window.event);
      return now + ticks + waited;
    };
    globalThis.Date = RealDate.prototype.constructor = new Proxy(RealDate, {
      apply: () => new RealDate(now).toString(),
      construct: (real, parts, made) => Reflect.construct(real, parts.length ? parts : [now], made) as Date,
    });

    // Given no date, these read the clock by themselves.
    const formats = Intl.DateTimeFormat.prototype;
    const format = Object.getOwnPropertyDescriptor(formats, 'format');
    const formatToParts = formats.formatToParts;
    Object.defineProperty(formats, 'format', {
      get(this: Intl.DateTimeFormat) {
        const real = format?.get?.call(this) as Intl.DateTimeFormat['format'];
        return (date: Date | number = now) => real(date);
      },
    });
    formats.formatToParts = function (this: Intl.DateTimeFormat, date: Date | number = now) {
      return formatToParts.call(this, date);
    };
  }

  /** A counter, scrambled by MurmurHash3's finaliser. */
  function seedRandom(seed: number): void {
    let counter = seed;
    Math.random = () => {
      counter = (counter + 0x9e3779b9) | 0;
      let bits = Math.imul(counter ^ (counter >>> 16), 0x85ebca6b);
      bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
      return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
    };
  }

  if (fixed.clock !== null) fixClock(fixed.clock);
  if (fixed.seed !== null) seedRandom(fixed.seed);
}
