// Times, sizes and counts in words.

export function duration(millis: number): string {
  if (millis < 1000) return `${Math.round(millis)}ms`;
  const seconds = Math.round(millis / 1000);
  return millis < 60_000 ? `${(millis / 1000).toFixed(1)}s` : `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
}

export function moment(millis: number): string {
  return `${(millis / 1000).toFixed(2)}s`;
}

export function byteSize(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count} ${count === 1 ? one : many}`;
}

export function sentence(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function reasonOf(error: unknown): string {
  return (error as Partial<Error> | null)?.message ?? String(error);
}
