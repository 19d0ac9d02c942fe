// The attempt's video, which follows the chosen step, and leads it while it plays.
import { fill, h, note } from './elements';
import { readFile } from './files';
import type { Session } from './session';
import { reasonOf } from './wording';

export function videoView(session: Session): { element: HTMLElement; show(isShown: boolean): void } | undefined {
  const address = session.addressOf(session.attempt.video);
  if (!address) return undefined;
  const video = Object.assign(h('video', { 'aria-label': 'Video of the attempt' }), { controls: true, muted: true });
  const element = h('div', 'other', video);
  let isAskedFor = false;
  let isLeading = false;
  let isPlaying = false;
  const seek = (millis: number): void => void (isLeading || (video.currentTime = millis / 1000));
  // A video can be sought in only if its server answers for ranges, or if all of it is here.
  const load = async (): Promise<void> => {
    isAskedFor = true;
    video.src = session.keep(new Blob([await readFile(address)], { type: 'video/webm' }));
  };
  video.ontimeupdate = () => {
    const hasJustEnded = isPlaying && video.ended;
    isPlaying = !video.paused;
    if (!isPlaying && !hasJustEnded) return;
    isLeading = true;
    session.emit('played', video.currentTime * 1000);
    isLeading = false;
  };
  session.follow(() => seek((session.step?.began ?? 0) + (video.paused ? (session.step?.millis ?? 0) : 0)));
  session.on('scrub', seek);
  const show = (isShown: boolean): void => {
    element.hidden = !isShown;
    if (!isShown) video.pause();
    else if (!isAskedFor)
      load().catch((error) => fill(element, note(`The video cannot be shown: ${reasonOf(error)}.`)));
  };
  return { element, show };
}
