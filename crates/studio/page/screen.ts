// A streamed browser: its pictures come in, and the pointer, keys and files go out in the order that they came.
import { fieldOf, on, toast } from './dom';
import { screenSource } from './live';

const LARGEST_UPLOAD = 50 * 2 ** 20;
const SCREEN = '#screen textarea';

let outbox: object[] = [];
let isSending = false;
let isPressed = false;

function control(input: object): void {
  outbox.push(input);
  void flush();
}

async function flush(): Promise<void> {
  if (!screenSource()) outbox = [];
  if (isSending || !outbox.length) return;
  const body = JSON.stringify(outbox);
  [outbox, isSending] = [[], true];
  const headers = { 'content-type': 'application/json' };
  const reply = await fetch(`${screenSource()}/control`, { method: 'POST', headers, body }).catch(() => undefined);
  if (!reply?.ok && reply?.status !== 410) toast('The browser did not get that');
  isSending = false;
  void flush();
}

function touch(kind: string, details: object): void {
  control({ touch: { kind, ...details } });
}

function modifiersOf({ altKey, ctrlKey, metaKey, shiftKey }: MouseEvent | KeyboardEvent): number {
  return [altKey, ctrlKey, metaKey, shiftKey].reduce((mask, isHeld, bit) => mask | (Number(isHeld) << bit), 0);
}

function pointerOf(event: MouseEvent): object {
  const { left, top, width } = document.getElementById('screen')?.getBoundingClientRect() ?? new DOMRect();
  const scale = Number(document.getElementById('glass')?.dataset.width) / width;
  const [x, y] = [(event.clientX - left) * scale, (event.clientY - top) * scale];
  return { x, y, buttons: event.buttons, modifiers: modifiersOf(event) };
}

function press(event: MouseEvent): void {
  isPressed = event.type === 'mousedown';
  touch('button', { ...pointerOf(event), is_down: isPressed, button: event.button, count: Math.min(event.detail, 3) });
}

function onKey(screen: HTMLElement, event: KeyboardEvent): void {
  if (event.key === 'Escape' && event.shiftKey) return screen.blur();
  // These come as text, by the events for pasting and composing.
  const isPaste = event.key.toLowerCase() === 'v' && (event.ctrlKey || event.metaKey);
  if (isPaste || event.isComposing || ['Dead', 'Process'].includes(event.key)) return;
  event.preventDefault();
  const modifiers = event.getModifierState('AltGraph') ? 0 : modifiersOf(event);
  touch('key', { key: event.key, is_down: event.type === 'keydown', modifiers });
}

function passText(screen: HTMLTextAreaElement, event: Event): void {
  if ((event instanceof InputEvent && event.isComposing) || !screen.value) return;
  touch('text', { text: screen.value });
  screen.value = '';
}

async function passFiles({ files }: HTMLInputElement): Promise<void> {
  const chosen = [...(files ?? [])];
  if (chosen.reduce((sum, file) => sum + file.size, 0) > LARGEST_UPLOAD) return toast('The limit for files is 50 MiB');
  const read = (file: File): Promise<object> =>
    new Promise((resolve) => {
      const reader = new FileReader();
      reader.onload = () => resolve({ name: file.name, base64: String(reader.result).split(',').at(-1) });
      reader.readAsDataURL(file);
    });
  control({ files: await Promise.all(chosen.map(read)) });
}

function showPicture(event: Event): void {
  const [picture, screen] = [document.querySelector<HTMLImageElement>('#screen img'), document.querySelector(SCREEN)];
  if (!picture || !(event instanceof CustomEvent) || !event.detail) return;
  picture.onload = () => ((picture.hidden = false), screen?.removeAttribute('disabled'));
  picture.src = `data:image/jpeg;base64,${event.detail}`;
}

export function handleScreen(): void {
  addEventListener('picture', showPicture);
  on('mousedown', SCREEN, (_, event) => press(event));
  // A drag may end outside the picture.
  on('mouseup', 'html', (_, event) => isPressed && press(event));
  on('mousemove', 'html', (_, event) => {
    if (isPressed || (event.target instanceof Element && event.target.matches(SCREEN))) touch('move', pointerOf(event));
  });
  on('wheel', SCREEN, (_, event) => {
    event.preventDefault();
    touch('wheel', { ...pointerOf(event), right: event.deltaX, down: event.deltaY });
  });
  on('contextmenu', SCREEN, (_, event) => event.preventDefault());
  on('keydown', SCREEN, onKey);
  on('keyup', SCREEN, onKey);
  on('input', SCREEN, passText);
  on('compositionend', SCREEN, passText);
  on('change', '[data-files]', passFiles);
  on('click', '[data-control]', ({ dataset }) => control(JSON.parse(dataset.control ?? '')));
  on('click', '[data-show]', ({ dataset }) => control({ show: dataset.show }));
  on<'click', HTMLButtonElement>('click', '[data-command]', ({ dataset, value }) =>
    control({ command: { [dataset.command ?? '']: value } }),
  );
  on<'submit', HTMLFormElement>('submit', '[data-open]', (form, event) => {
    event.preventDefault();
    delete form.dataset.dirty;
    control({ open: fieldOf(form, 'address').value });
  });
  on<'submit', HTMLFormElement>('submit', '[data-dialog]', (form, event) => {
    event.preventDefault();
    const accept = event.submitter?.getAttribute('value') === 'accept';
    touch('dialog', { accept, text: form.querySelector('input')?.value ?? '' });
  });
}
