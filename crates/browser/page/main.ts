// What Rust can call in each frame. This runs in an isolated world, which the app can neither see nor patch.
import { assertCheck, requireColumn, type Check } from './checks';
import { withClipboard } from './clipboard';
import { coverSecrets, noteTyping, secretFields, uncover } from './cover';
import { focusedElement, forgetComputed, isVisible } from './dom';
import {
  beginFill,
  confirmToggle,
  keptOfFill,
  pasteInEditor,
  fieldKind,
  fileInput,
  needsToggle,
  selectOptions,
  valueOf,
  type Choice,
} from './fields';
import { focusFor } from './focus';
import { aimThroughFrame, findFrame, outOfFrame } from './frames';
import { loginState } from './login_state';
import { disarm, hasNativeDragStarted, isTapOver, listenForInput, type Gesture } from './guard';
import { nameCandidate, survey, surveyAround, type Survey } from './heal/survey';
import { pageTexts } from './heal/texts';
import { Blocked, Refusal, settings, type Obstacle, type Point, type Target } from './model';
import { complaints } from './complaints';
import { nearest } from './nearest';
import { aim, beginDrag, endDrag, takesDrop, watchDrop, type Aiming } from './pointer';
import { findAll, findOne } from './query';
import { boxInViewport, hiddenInPanes, pageGeometry, scrollElement, type ScrollTo } from './scrolling';
import { coverForShot, maskPlaces, maskTarget } from './shot/covers';
import { masksFor } from './shot/masks';
import { beginPose, endPose, sweep } from './shot/stillness';
import { requireLoaded, surveyArea } from './shot/survey';
import { restoreStorage, saveStorage, storedTokens } from './storage';
import { shownText } from './text';
import { pageOutline, type Outline } from './trace/outline';
import { saveDocument, savedFrames } from './trace/snapshot';
import { drawn, idle, pause, retry } from './waiting';

interface Call {
  method: keyof typeof methods;
  args: unknown[];
  /** How long to keep trying. */
  millis: number;
  with_survey: boolean;
  with_outline: boolean;
}

/** What last stood in the way of a call that then went through, and how long it had waited by then. */
type Waited = [Obstacle, number];

type Reply =
  { done: unknown; survey?: Survey; outline?: Outline; waited?: Waited } | { blocked: Obstacle } | { refused: string };

/** The elements that the last calls dealt with, for the calls that follow them. */
const held: { element?: Element; frame?: Element; savedFrame?: Element } = {};
let wantsSurvey = false;
let takenSurvey: Survey | undefined;

function hold(element: Element): Element {
  if (wantsSurvey) takenSurvey = surveyAround(element);
  return (held.element = element);
}

function recall(which: keyof typeof held): Element {
  const element = held[which];
  if (!element) throw new Blocked({ kind: 'no_match' });
  return element;
}

const holdOne = (target: Target): Element => hold(findOne(target));

const methods = {
  async aim(target: Target, aiming: Aiming): Promise<Point> {
    const [element, point] = await aim(target, aiming);
    hold(element);
    return point;
  },
  async check(target: Target | null, check: Check, negated: boolean): Promise<void> {
    const elements = target ? findAll(target) : [];
    if (target && !elements.length) requireColumn(target);
    await assertCheck(elements, check, negated);
    if (elements.length === 1 && !negated) hold(elements[0] as Element);
  },
  place: (target: Target) => boxInViewport(holdOne(target)),
  heldPlace() {
    if (!isVisible(recall('element'))) throw new Blocked({ kind: 'hidden' });
    return boxInViewport(recall('element'));
  },
  /** Lets the page start what the input asked for, such as a form's navigation, before Rust goes on. */
  async afterInput(): Promise<Obstacle | null> {
    for (let waits = 0; waits < 50 && !isTapOver(); waits++) await pause(10);
    const verdict = disarm();
    if (verdict === null || verdict.kind === 'undelivered') await pause(0);
    return verdict;
  },
  hold: (target: Target) => void holdOne(target),
  holdFrame: (target: Target, reveal: boolean) => void (held.frame = findFrame(target, reveal)),
  holdFileInput: (target: Target, count: number) => void (held.element = fileInput(holdOne(target), count)),
  aimThroughFrame: (point: Point, gesture: Gesture | null) => aimThroughFrame(recall('frame'), point, gesture),
  beginDrag: () => beginDrag(recall('element')),
  isFrameVisible: () => isVisible(recall('frame')),
  outOfFrame: (point: Point) => outOfFrame(recall('frame'), point),
  fieldKind: (target: Target) => fieldKind(findOne(target)),
  beginFill: (target: Target, value: string) => beginFill(holdOne(target), value),
  focus: (target: Target, next: Parameters<typeof focusFor>[1]) => focusFor(holdOne(target), next),
  blur: (target: Target) => (holdOne(target) as HTMLElement).blur(),
  select: (target: Target, choices: Choice[]) => selectOptions(holdOne(target), choices),
  needsToggle: (target: Target, wanted: boolean) => needsToggle(holdOne(target), wanted),
  confirmToggle: (target: Target, wanted: boolean) => confirmToggle(recall('element'), target, wanted),
  scroll: (target: Target | null, to: ScrollTo | null) =>
    scrollElement(target ? holdOne(target) : document.documentElement, to),
  text: (target: Target) => shownText(holdOne(target)),
  value: (target: Target) => valueOf(holdOne(target)),
  attribute(target: Target, name: string): string {
    const value = holdOne(target).getAttribute(name);
    if (value === null) throw new Blocked({ kind: 'differs', actual: `it has no ${name}` });
    return value;
  },
  isPasswordFocused: () => !!focusedElement()?.matches('input[type=password]'),
  count: (target: Target) => findAll(target).length,
  middle: (): Point => ({ x: innerWidth / 2, y: innerHeight / 2 }),
  title: () => document.title,
  forgetTab(): void {
    if (origin !== 'null') sessionStorage.clear();
    window.name = '';
  },
  address: () => location.href,
  mask: maskTarget,
  readClipboard: () => withClipboard((clipboard) => clipboard.readText()),
  writeClipboard: (text: string) => withClipboard((clipboard) => clipboard.writeText(text)),
  coverSecrets: (secrets: string[]) => void coverSecrets(secrets),
  beginPose,
  coverForShot,
  endPose,
  maskPlaces,
  masksFor,
  requireLoaded,
  surveyArea,
  sweep,
  disarm,
  hiddenInPanes,
  keptOfFill,
  pasteInEditor,
  pageTexts,
  loginState,
  restoreStorage,
  saveStorage,
  storedTokens,
  survey,
  endDrag,
  takesDrop,
  watchDrop,
  hasNativeDragStarted,
  nameCandidate,
  nearest,
  complaints,
  noteTyping,
  pageGeometry,
  pageOutline,
  saveDocument,
  holdSavedFrame: (number: number) => void (held.savedFrame = savedFrames[number]),
  drawn,
  idle,
  uncover,
};

async function call({ method, args, millis, with_survey, with_outline }: Call): Promise<Reply> {
  wantsSurvey = with_survey;
  takenSurvey = undefined;
  const began = performance.now();
  let obstacle: Obstacle | undefined;
  try {
    const attempt = (): unknown => (methods[method] as (...args: unknown[]) => unknown)(...args);
    const done = await retry(millis, attempt, (met) => (obstacle = met));
    const waited: Waited | undefined = obstacle && [obstacle, Math.round(performance.now() - began)];
    return { done: done ?? null, survey: takenSurvey, outline: with_outline ? pageOutline(false) : undefined, waited };
  } catch (error) {
    if (error instanceof Blocked) return { blocked: error.obstacle };
    if (error instanceof Refusal) return { refused: error.message };
    throw error;
  } finally {
    forgetComputed();
  }
}

if (!Object.hasOwn(globalThis, 'trodden')) {
  Object.assign(globalThis, { trodden: { call, held, secretFields, settings } });
  listenForInput();
}
