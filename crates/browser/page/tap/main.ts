// Runs in the app's own world before its code, to show Rust the messages that the protocol cannot hold.
import { releaseFrame, tapSockets } from './sockets';
import { fillSession, loseStorage, tapStorage } from './storage';

declare const watchesStorage: boolean;

const CONTROLS = Symbol.for('trodden');

if (!Object.hasOwn(globalThis, CONTROLS)) {
  Object.defineProperty(globalThis, CONTROLS, {
    value: { release: releaseFrame, fillSession, loseStorage },
  });
  tapSockets();

  if (watchesStorage) tapStorage();
}
