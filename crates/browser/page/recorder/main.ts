// The recorder's listeners, in every frame. They come before the page's own, and see the page before it reacts.
import { isReal, isRichText } from '../dom';
import { settings } from '../model';
import { canTell, isChoosing, state, tell, type RecorderState } from './channel';
import { pointedAt, recordExpectation } from './expectations';
import { onDragEnd, onDrop, onMouseDown, onPointerDown, onPointerUp } from './gestures';
import { lookWhileResting, notePageChange, notePointerOver } from './hovers';
import { asksForOption, choose } from './pickers';
import { pickedAt, showMatches, tellPicked, unmark } from './picking';
import { noteMutations, noteScroll, noteScrollGesture } from './scrolls';
import { preferences, type Preferences } from '../naming/preferences';
import { targetsFor } from '../naming/targets';
import { drawToolbar, drawMarks, isToolbar, markElements, raiseToolbar, toolbarTakes } from './toolbar';
import { notePasswordField, onKeyDown, onRichInput, resolveKey } from './typing';
import { onInput, watchChooser, onDroppedFiles } from './values';

type Handlers = { [Type in keyof WindowEventMap]?: (event: WindowEventMap[Type], hit: Element) => void };

const HANDLERS: Handlers = {
  pointerdown(event, hit) {
    resolveKey();
    onPointerDown(event, hit);
  },
  mousedown: onMouseDown,
  pointerup: onPointerUp,
  pointerover: notePointerOver,
  drop: (event, hit) => onDroppedFiles(event, hit) || onDrop(event, hit),
  dragend: onDragEnd,
  wheel: noteScrollGesture,
  scroll: noteScroll,
  keydown: onKeyDown,
  beforeinput: (event, hit) => isRichText(hit) && onRichInput(event, hit),
  compositionend: (event, hit) => isRichText(hit) && onRichInput(event, hit),
  input: (_, hit) => onInput(hit),
  focusin: (_, hit) => notePasswordField(hit),
  beforeunload: resolveKey,
  pagehide: resolveKey,
};

const PRESS_EVENTS = [
  'pointerdown',
  'mousedown',
  'pointerup',
  'mouseup',
  'click',
  'auxclick',
  'dblclick',
  'contextmenu',
];

let lastTrusted: Event | undefined;
/** A press that began on the toolbar or in pointing is kept from the page to its end. */
let isPressWithheld = false;
let hasAnnouncedFrame = false;

function onEvent(event: Event): void {
  if (state.mode === 'off') return;
  const hit = event.composedPath().find((node) => node instanceof Element) ?? document.documentElement;
  if (isReal(event)) lastTrusted = event;
  // What the page dispatches by itself, it will dispatch again in a run.
  else if (!(state.is_driven && event.type === 'input' && !lastTrusted?.eventPhase)) return;

  if (window !== top && !hasAnnouncedFrame) tell('frame');
  hasAnnouncedFrame = true;
  if (event.type === 'scroll') drawMarks();
  if (event.isTrusted && withholds(event, hit)) {
    if (event.type !== 'wheel') event.preventDefault();
    event.stopImmediatePropagation();
    return;
  }
  if (state.mode === 'resting' && (event.type === 'pointerdown' || event.type === 'keydown')) {
    unmark();
    tell('used');
  }
  if (!asksForOption(event, hit) && (state.mode === 'recording' || state.mode === 'pointing')) {
    (HANDLERS[event.type as keyof Handlers] as ((event: Event, hit: Element) => void) | undefined)?.(event, hit);
  }
}

function withholds(event: Event, hit: Element): boolean {
  if (event.type === 'pointerdown') resolveKey();
  const isToolbars = event.type !== 'wheel' && toolbarTakes(event);
  if (event.type === 'pointerdown') isPressWithheld = isToolbars || isChoosing();
  if (event.type === 'keydown') isPressWithheld = false;
  const [subjectAt, onChosen] = state.mode === 'picking' ? [pickedAt, tellPicked] : [pointedAt, recordExpectation];
  if (isChoosing() && event.type === 'pointerover') markElements(isToolbars ? [] : [subjectAt(hit)]);
  if (isChoosing() && event.type === 'pointerdown' && !isToolbars) onChosen(hit);
  return PRESS_EVENTS.includes(event.type) ? isPressWithheld : isToolbars;
}

const changes = new MutationObserver((records) => {
  if (state.mode === 'off') return;
  const theirs = records.filter(({ target, addedNodes }) => !isToolbar(target) && ![...addedNodes].some(isToolbar));
  if (!theirs.length) return;
  noteMutations(theirs);
  notePageChange();
  if (theirs.some(({ target }) => target instanceof HTMLDialogElement || target === document.documentElement))
    raiseToolbar();
  // `document.open`, with which editors fill their frames, removes every listener.
  if (theirs.some(({ target }) => target === document)) listen();
});

function listen(): void {
  for (const type of new Set([...Object.keys(HANDLERS), ...PRESS_EVENTS, 'keyup'])) {
    addEventListener(type, onEvent, { capture: true, passive: type === 'wheel' });
  }
  addEventListener('DOMContentLoaded', drawToolbar);
  // At once, since the first hover is judged against what was shown before it.
  for (const type of ['DOMContentLoaded', 'load']) addEventListener(type, lookWhileResting);
  addEventListener('trodden-history', onScriptedHistory);
  addEventListener('trodden-clipboard', onClipboardUse);
}

const onScriptedHistory = (): void => tell('scripted_history');
const onClipboardUse = (): void => tell('clipboard');

function configure({ strategies, typed, ...given }: RecorderState & Preferences): void {
  if (given.mode !== state.mode) unmark();
  if (given.mode === 'recording' && (state.mode === 'off' || state.mode === 'resting')) lookWhileResting();
  Object.assign(preferences, { strategies, typed });
  Object.assign(state, given);
  settings.testIdAttribute = given.test_id_attribute;
  drawToolbar();
  notePageChange();
}

Object.assign(globalThis, { troddenRecorder: { choose, configure, showMatches, targetsFor, unmark, watchChooser } });
listen();
changes.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
if (canTell()) tell('hello');
