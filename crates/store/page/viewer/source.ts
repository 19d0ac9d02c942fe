// A step's place in its file.
import type { Session } from './session';

export interface StepSource {
  path: string;
  /** All of the file. */
  lines: string[];
  /** The positions of the step's first line, and of the one after its last. */
  from: number;
  to: number;
}

export function sourceOfStep({ step, trace }: Session): StepSource | undefined {
  const traced = step?.traced;
  const text = traced && trace && Object.hasOwn(trace.sources, traced.path) && trace.sources[traced.path];
  if (!traced || !text) return undefined;
  const lines = text.trimEnd().split(/\r?\n/);
  // The trace names the line of its verb, which an `intent` may stand before.
  const from = lines.findLastIndex((line, at) => at < traced.line && /^\s*-(\s|$)/.test(line));
  if (from < 0) return { path: traced.path, lines, from: traced.line - 1, to: traced.line };
  const depth = lines[from]?.indexOf('-') ?? 0;
  const next = lines.findIndex((line, at) => at > from && /\S/.test(line) && line.search(/\S/) <= depth);
  const to = lines.findLastIndex((line, at) => (next < 0 || at < next) && /\S/.test(line)) + 1;
  return { path: traced.path, lines, from, to };
}
