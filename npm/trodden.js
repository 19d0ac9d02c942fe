#!/usr/bin/env node
// @ts-check
// Runs the binary of this platform's package. npm installs only that one, so nothing is downloaded by a script.
import { spawn } from 'node:child_process';
import { createRequire } from 'node:module';

const COULD_NOT_RUN = 3;

/** @returns {string} */
function findBinary() {
  const name = `@trodden/${process.platform}-${process.arch}`;
  try {
    return createRequire(import.meta.url).resolve(`${name}/trodden${process.platform === 'win32' ? '.exe' : ''}`);
  } catch {
    console.error(`error: ${name} is not installed; install without --omit=optional, or use \`cargo install\``);
    process.exit(COULD_NOT_RUN);
  }
}

const child = spawn(findBinary(), process.argv.slice(2), { stdio: 'inherit' });
// A terminal's Ctrl-C reaches the child by itself, and a second one would end it before it has stored its results.
process.on('SIGINT', () => undefined);
process.on('SIGTERM', () => child.kill());
child.on('error', (error) => console.error(`error: ${error.message}`));
child.on('close', (code) => process.exit(code === null || code < 0 ? COULD_NOT_RUN : code));
