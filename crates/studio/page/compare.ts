// The slider between two screenshots, and drawing a mask on one.
import { fieldOf, on } from './dom';

const SIDES = ['x', 'y', 'width', 'height'];

/** The fields are the truth, in the picture's own CSS pixels. */
function showDrawn(form: HTMLFormElement): void {
  const [canvas, drawn] = [form.querySelector<HTMLElement>('.canvas'), form.querySelector<HTMLElement>('.drawn')];
  if (!canvas || !drawn) return;
  const scale = canvas.clientWidth / Number(canvas.dataset.width);
  const [left, top, width, height] = SIDES.map((side) => `${Number(fieldOf(form, side).value) * scale}px`);
  Object.assign(drawn.style, { left, top, width, height });
}

function beginDrawing(canvas: HTMLElement, start: PointerEvent): void {
  const form = canvas.closest('form');
  if (!form) return;
  const pointOf = ({ clientX, clientY }: PointerEvent): [number, number] => {
    const { left, top, width } = canvas.getBoundingClientRect();
    const scale = Number(canvas.dataset.width) / width;
    return [Math.max(0, (clientX - left) * scale), Math.max(0, (clientY - top) * scale)];
  };
  const [x, y] = pointOf(start);
  canvas.setPointerCapture(start.pointerId);
  canvas.onpointerup = () => (canvas.onpointermove = null);
  canvas.onpointermove = (event) => {
    const [toX, toY] = pointOf(event);
    const box = [Math.min(x, toX), Math.min(y, toY), Math.abs(toX - x), Math.abs(toY - y)];
    SIDES.forEach((side, at) => (fieldOf(form, side).value = String(Math.round(box[at] ?? 0))));
    showDrawn(form);
  };
}

export function handleComparison(): void {
  on<'input', HTMLInputElement>('input', '.mode-slider input', (range) =>
    range.parentElement?.style.setProperty('--share', `${range.value}%`),
  );
  on('pointerdown', '.canvas', beginDrawing);
  on('input', '.mode-mask', showDrawn);
}
