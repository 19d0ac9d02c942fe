// Reading an attempt's files, from the server or from the report itself.
import type { Trace } from './model';

const LATEST_FORMAT = 1;
/** A small file can unpack to any size. */
const LARGEST_TRACE = 400 << 20;

export function bytesOf(base64: string): Uint8Array<ArrayBuffer> {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

export async function readFile(address: string | undefined): Promise<Blob> {
  // A report's policy lets it fetch nothing, not even its own data.
  if (address?.startsWith('data:')) return new Blob([bytesOf(address.slice(address.indexOf(',') + 1))]);
  const reply = address === undefined ? undefined : await fetch(address);
  if (!reply?.ok) throw new Error('its file is no longer there');
  return reply.blob();
}

export async function readTrace(address: string | undefined): Promise<Trace> {
  let size = 0;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, output) {
      size += chunk.length;
      if (size > LARGEST_TRACE) output.error(new Error('it is too large'));
      else output.enqueue(chunk);
    },
  });
  const unpacked = (await readFile(address)).stream().pipeThrough(new DecompressionStream('gzip'));
  const trace: Trace = await new Response(unpacked.pipeThrough(limit)).json().catch(() => {
    throw new Error(size > LARGEST_TRACE ? 'it is too large' : 'its file is damaged');
  });
  if (trace.format > LATEST_FORMAT) throw new Error('a later version of Trodden wrote it');
  return trace;
}
