// The attempt from left to right: its steps, under them its requests and errors, and a line to drag across.
import { h, positionAfter } from './elements';
import { isFailedRequest } from './panels/traffic';
import { isErrorLine } from './panels/console';
import type { Session } from './session';
import { moment, sentence } from './wording';

const SVG = 'http://www.w3.org/2000/svg';
const LANES = 4;

/** Time runs evenly within a step. A quick step is given more than its share, so that it can be pointed at. */
class Scale {
  /** For each step, and for the end: its time, and its place from 0 to 1. */
  readonly #stops: { time: number; place: number }[];

  constructor({ steps }: Session) {
    const last = steps.at(-1);
    const times = [...steps.map(({ began }) => began), (last?.began ?? 0) + (last?.millis ?? 0)];
    const least = Math.max((times.at(-1) ?? 0) / steps.length / 3, 1);
    let sum = 0;
    const sums = times.map((time, at) => (at ? (sum += Math.max(time - (times[at - 1] ?? 0), 0) + least) : 0));
    this.#stops = times.map((time, at) => ({ time, place: (sums[at] ?? 0) / sum }));
  }

  startOf(step: number): number {
    return this.#stops[step]?.place ?? 1;
  }

  stepAt(from: 'time' | 'place', value: number): number {
    const next = this.#stops.findIndex((stop) => stop[from] > value);
    return Math.max((next < 0 ? this.#stops.length - 1 : next) - 1, 0);
  }

  convert(from: 'time' | 'place', value: number): number {
    const [step, to] = [this.stepAt(from, value), from === 'time' ? ('place' as const) : ('time' as const)];
    const [start, end] = [this.#stops[step], this.#stops[step + 1]];
    if (!start || !end) return 0;
    const share = Math.min(Math.max((value - start[from]) / (end[from] - start[from] || 1), 0), 1);
    return start[to] + share * (end[to] - start[to]);
  }
}

export function timeline(session: Session): HTMLElement {
  const scale = new Scale(session);
  const parts = session.steps.map(({ tone, words }, at) => {
    const part = h(
      'div',
      { class: tone, title: sentence(words) },
      h('span', '', h('b', '', `${at + 1} `), sentence(words)),
    );
    part.style.width = `${(scale.startOf(at + 1) - scale.startOf(at)) * 100}%`;
    return part;
  });
  const [head, range] = [h('div', 'playhead'), { 'aria-valuemin': '1', 'aria-valuemax': String(parts.length) }];
  const track = h(
    'div',
    { class: 'track', role: 'slider', tabindex: '0', 'aria-label': 'Timeline', ...range },
    h('div', 'parts', parts),
    activity(session, scale),
    head,
  );
  const clock = h('span', 'clock');
  const point = (place: number): void => {
    head.style.left = `${place * 100}%`;
    clock.textContent = moment(scale.convert('place', place));
  };
  const scrub = ({ clientX }: PointerEvent): void => {
    const { left, width } = track.getBoundingClientRect();
    const place = Math.min(Math.max((clientX - left) / width, 0), 1);
    session.choose(scale.stepAt('place', place));
    session.emit('scrub', scale.convert('place', place));
    point(place);
  };
  track.onpointerdown = (event) => (track.setPointerCapture(event.pointerId), scrub(event));
  track.onpointermove = (event) => track.hasPointerCapture(event.pointerId) && scrub(event);
  track.onkeydown = (event) => session.choose(positionAfter(event, session.at, parts.length) ?? session.at);
  session.on('played', (time) => (session.choose(scale.stepAt('time', time)), point(scale.convert('time', time))));
  session.follow(() => {
    parts.forEach((part, at) => part.classList.toggle('chosen', at === session.at));
    track.ariaValueNow = String(session.at + 1);
    track.ariaValueText = `Step ${session.at + 1}: ${session.step?.words}`;
    point(scale.startOf(session.at + 1));
  });
  return h('div', 'timeline', track, clock);
}

/** Two paths hold all of it, however many requests there are. */
function activity({ trace }: Session, scale: Scale): Element | undefined {
  if (!trace) return undefined;
  const paths = { plain: '', bad: '' };
  const laneEnds = Array<number>(LANES).fill(0);
  const draw = (from: number, to: number, isBad: boolean): void => {
    const left = Math.min(scale.convert('time', from) * 1000, 997);
    const right = Math.max(scale.convert('time', to) * 1000, left + 3);
    const free = laneEnds.findIndex((end) => end <= left);
    const lane = free < 0 ? laneEnds.indexOf(Math.min(...laneEnds)) : free;
    laneEnds[lane] = right + 1;
    paths[isBad ? 'bad' : 'plain'] += `M${left} ${lane * 4 + 2}H${right}`;
  };
  for (const request of trace.requests) draw(request.sent, request.ended ?? request.sent, isFailedRequest(request));
  for (const { at } of trace.socket_messages) draw(at, at, false);
  for (const { at } of trace.console.filter(isErrorLine)) draw(at, at, true);
  const picture = document.createElementNS(SVG, 'svg');
  picture.setAttribute('viewBox', `0 0 1000 ${LANES * 4}`);
  picture.setAttribute('preserveAspectRatio', 'none');
  for (const [tone, outline] of Object.entries(paths)) {
    const path = picture.appendChild(document.createElementNS(SVG, 'path'));
    path.setAttribute('class', tone);
    path.setAttribute('d', outline);
  }
  return picture;
}
