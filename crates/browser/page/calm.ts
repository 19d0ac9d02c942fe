// Waiting for a page that is to be read whole, where no target says what to wait for.
import { descendants, isFirefox, isVisible } from './dom';
import { idle, pause } from './waiting';

/** Waits until the page has stopped changing and shows something, or for `most` milliseconds. */
export async function calm(quiet: number, most: number): Promise<void> {
  let changed = performance.now();
  const end = changed + most;
  const observer = new MutationObserver(() => (changed = performance.now()));
  observer.observe(document, { subtree: true, childList: true, characterData: true });
  const isBusy = (): boolean =>
    !document.body?.innerText.trim() ||
    descendants(document, '[aria-busy=true], [role=progressbar]:not([aria-valuenow])').some(isVisible) ||
    document.getAnimations().some((it) => it.playState === 'running' && it.effect?.getTiming().iterations === 1);
  while (performance.now() < end && (performance.now() - changed < quiet || isBusy())) {
    await pause(25);
    // A framework may work on the next view for a long while before it touches the document.
    const asked = performance.now();
    // Firefox may keep an idle callback waiting on a page that does nothing.
    await (isFirefox() ? idle(200) : new Promise((done) => requestIdleCallback(done, { timeout: 200 })));
    if (performance.now() - asked > 40) changed = performance.now();
  }
  observer.disconnect();
}
