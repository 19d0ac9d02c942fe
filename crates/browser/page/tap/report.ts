// The way to Rust.
declare const troddenTap: (payload: string) => void;

type Report =
  | { kind: 'frame'; id: string; url: string; text: string }
  | { kind: 'received'; id: string; text: string }
  | { kind: 'storage'; area: string; key: string; value: string };

const LONGEST_TEXT = 1 << 20;
const stringify = JSON.stringify;

export function report(said: Report): void {
  troddenTap(
    stringify(said, (_, it: unknown) => (typeof it === 'string' ? it.slice(0, LONGEST_TEXT).toWellFormed() : it)),
  );
}
