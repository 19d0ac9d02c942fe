// Checkboxes, selects and files: fields whose new value comes with one event.
import { elementAt, encloses, isVisible, labelsOf } from '../dom';
import { squeeze } from '../text';
import { tell, tellStep } from './channel';
import { forgetPress, isPressing, lastPressed, nameable, TEXT_FIELD } from './gestures';
import { recordOn } from './steps';
import { targetsFor } from '../naming/targets';
import { consumeKey, onTextInput } from './typing';

const LARGEST_UPLOAD = 50 * 2 ** 20;

export function onInput(field: Element): void {
  if (field instanceof HTMLSelectElement) return onSelect(field);
  if (field instanceof HTMLInputElement && field.type === 'file') return onFiles(field);
  if (field instanceof HTMLInputElement && ['checkbox', 'radio'].includes(field.type)) return onToggle(field);
  if (field.matches(TEXT_FIELD)) onTextInput(field as HTMLInputElement);
}

function onSelect(select: HTMLSelectElement): void {
  consumeKey();
  const options = [...select.options];
  const option = [...select.selectedOptions].map((chosen) => {
    const label = squeeze(chosen.label);
    const first = options.find((each) => squeeze(each.label) === label || each.value === label);
    return label && first === chosen ? label : { value: chosen.value };
  });
  recordOn(select, 'select', { option });
}

/** A click on the box or on its label is one step. If something else was clicked and set the box, that click stays. */
function onToggle(box: HTMLInputElement): void {
  consumeKey();
  const [verb, press] = [box.checked ? 'check' : 'uncheck', lastPressed()];
  if (!press) return recordOn(box, verb, {});
  if (press.subject !== box && !labelsOf(box).some((label) => encloses(label, press.subject))) return;
  const { x, y, width, height } = box.getBoundingClientRect();
  const isReachable = isVisible(box) && elementAt(x + width / 2, y + height / 2) === box;
  tellStep(
    verb,
    {},
    { targets: isReachable && press.subject !== box ? targetsFor(box) : press.targets, element: box, hint: 'revision' },
  );
  forgetPress();
}

const reportedFiles = new WeakSet<File>();
const choosers = new WeakSet<Element>();

/** The browser says that this input has opened a file chooser. It may be in no document, where no event would show it. */
export function watchChooser(input: HTMLInputElement): void {
  if (!choosers.has(input)) input.addEventListener('input', () => onFiles(input), true);
  choosers.add(input);
  onFiles(input);
}

function onFiles(input: HTMLInputElement): void {
  const files = [...(input.files ?? [])].filter((file) => !reportedFiles.has(file));
  if (!files.length) return;
  consumeKey();
  const ids = files.map(reportFile);
  const press = choosers.has(input) ? lastPressed() : undefined;
  if (!press) return recordOn(input, 'upload', { files: ids });
  const isDirect = press.subject === input || labelsOf(input).includes(press.subject as HTMLLabelElement);
  tellStep('upload', { files: ids, chooser: !isDirect }, { targets: press.targets, element: input, hint: 'revision' });
  forgetPress();
}

/** From outside the browser. False if the drop has no files. */
export function onDroppedFiles(event: DragEvent, hit: Element): boolean {
  // A picture that is dragged within the page comes as a file too.
  const [files, zone] = [isPressing() ? [] : [...(event.dataTransfer?.files ?? [])], nameable(hit)];
  // A file field takes them by itself, and tells of that.
  if (files.length && !zone.matches('input[type=file]')) recordOn(zone, 'drop', { files: files.map(reportFile) });
  return files.length > 0;
}

/** Gives the id that its content follows under. */
function reportFile(file: File): string {
  reportedFiles.add(file);
  const id = `${Math.floor(Math.random() * 2 ** 48)}/${file.name}`;
  const reader = new FileReader();
  reader.onload = () => tell('file', { id, base64: String(reader.result).split(',').at(-1) });
  if (file.size <= LARGEST_UPLOAD) reader.readAsDataURL(file);
  return id;
}
