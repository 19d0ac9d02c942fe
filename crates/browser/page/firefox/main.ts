// Runs in our own world, and makes up for what Firefox's protocol lacks.
import { drag, endDrag, interceptDrags } from './drags';
import { report } from './report';
import { noteShortcut, wasShortcutLost } from './shortcuts';
import { insertText } from './text';

interface NavigateEvent {
  destination: { url: string; sameDocument: boolean };
  downloadRequest: string | null;
  navigationType: string;
}

declare const navigation: {
  currentEntry: { index: number } | null;
  entries(): { url: string | null }[];
  addEventListener(type: 'navigate', listener: (event: NavigateEvent) => void): void;
};

/** The addresses that this page may know of, and the position of its own. */
function history(): [string[], number] {
  const entries = navigation.entries();
  return entries.length
    ? [Array.from(entries, (it) => it.url ?? ''), navigation.currentEntry?.index ?? 0]
    : [[location.href], 0];
}

Object.assign(globalThis, { troddenFirefox: { drag, endDrag, history, insertText, interceptDrags, wasShortcutLost } });
addEventListener('keydown', noteShortcut, true);

// The protocol tells of a navigation only once it has started, by when a step may have gone on.
navigation.addEventListener('navigate', ({ destination, downloadRequest, navigationType }) => {
  const isLeaving = !destination.sameDocument && downloadRequest === null;
  if (isLeaving || navigationType === 'traverse')
    report({ kind: 'leaving', url: destination.url, how: navigationType });
});
