// Where in the user's code something is being done.

export interface Place {
  file: string;
  line: number;
  column: number;
}

const FRAME = /^\s*at (?:async )?(?:.*? \()?((?:file:\/\/|\/|[A-Za-z]:\\).+):(\d+):(\d+)\)?$/;

/** The frames outside `node_modules`, the innermost first. Playwright has mapped them to the source. */
export function usersPlaces(stack = new Error().stack ?? ''): Place[] {
  return stack.split('\n').flatMap((text) => {
    const [, address, line, column] = FRAME.exec(text) ?? [];
    if (!address || address === __filename || /[\\/]node_modules[\\/]/.test(address)) return [];
    const { fileURLToPath } = require('node:url') as { fileURLToPath(address: string): string };
    const file = address.startsWith('file:') ? fileURLToPath(address) : address;
    return [{ file, line: Number(line), column: Number(column) }];
  });
}
