// The way to the driver for Firefox.
import type { Carried } from './drags';

declare const troddenDriver: (payload: string) => void;

type Report =
  | { kind: 'leaving'; url: string; how: string }
  | { kind: 'drag_started'; carried: Carried }
  | { kind: 'socket_created'; id: string; url: string }
  | { kind: 'socket_opened' | 'socket_closed'; id: string }
  | { kind: 'socket_message'; id: string; is_sent: boolean; text: string }
  | { kind: 'unseen'; sender: string };

const stringify = JSON.stringify;

export function report(said: Report): void {
  troddenDriver(stringify(said));
}
