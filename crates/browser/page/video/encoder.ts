// Paints the covers on a video's pictures and encodes them as VP8, in an empty page of Trodden's own.

interface Picture {
  millis: number;
  /** In base64. Without one, the last picture stays. */
  jpeg: string | null;
  /** Left, top, right and bottom, in the picture's pixels. */
  covers: [number, number, number, number][];
}

interface Packet {
  millis: number;
  is_key: boolean;
  /** In base64. */
  data: string;
}

const COVER_COLOUR = '#444';
/** A player seeks to a key frame, and decodes on from there. */
const FRAMES_PER_KEY = 30;
/** The encoder spends its bits by the frame, and text stays sharp with about so many for each pixel. */
const BITS_PER_PIXEL = 0.25;
const FRAME_RATE = 10;

let canvas: OffscreenCanvas;
let encoder: VideoEncoder;
let frameCount = 0;
const packets: Packet[] = [];

function begin(width: number, height: number): void {
  canvas = new OffscreenCanvas(width, height);
  fillCanvas('#fff');
  // `flush` rejects with the same error.
  encoder = new VideoEncoder({ output: keepPacket, error: () => undefined });
  const bitrate = Math.round(width * height * BITS_PER_PIXEL * FRAME_RATE);
  encoder.configure({ codec: 'vp8', width, height, bitrate, framerate: FRAME_RATE });
}

function keepPacket(chunk: EncodedVideoChunk): void {
  const bytes = new Uint8Array(chunk.byteLength);
  chunk.copyTo(bytes);
  const data = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
  packets.push({ millis: chunk.timestamp / 1000, is_key: chunk.type === 'key', data });
}

function fillCanvas(colour: string): OffscreenCanvasRenderingContext2D {
  const pen = canvas.getContext('2d', { alpha: false, willReadFrequently: true }) as OffscreenCanvasRenderingContext2D;
  pen.resetTransform();
  pen.fillStyle = colour;
  pen.fillRect(0, 0, canvas.width, canvas.height);
  return pen;
}

async function paint(jpeg: string, covers: Picture['covers']): Promise<void> {
  const image = await createImageBitmap(await (await fetch(`data:image/jpeg;base64,${jpeg}`)).blob());
  // A step may have resized the window.
  const scale = Math.min(1, canvas.width / image.width, canvas.height / image.height);
  const pen = fillCanvas('#888');
  pen.scale(scale, scale);
  pen.drawImage(image, 0, 0);
  image.close();
  pen.fillStyle = COVER_COLOUR;
  for (const [left, top, right, bottom] of covers) pen.fillRect(left, top, right - left, bottom - top);
}

async function encode(pictures: Picture[]): Promise<Packet[]> {
  for (const { millis, jpeg, covers } of pictures) {
    if (jpeg) await paint(jpeg, covers);
    const frame = new VideoFrame(canvas, { timestamp: millis * 1000, duration: 1_000_000 / FRAME_RATE });
    encoder.encode(frame, { keyFrame: frameCount++ % FRAMES_PER_KEY === 0 });
    frame.close();
  }
  await encoder.flush();
  return packets.splice(0);
}

Object.assign(globalThis, { troddenEncoder: { begin, encode } });

export {};
