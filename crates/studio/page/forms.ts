// Sending forms without leaving the page, and showing what the server has against one in that form.
import { fieldOf, on, toast } from './dom';
import { go, pause, refresh, resume } from './live';

interface Answer {
  go: string | null;
  say: string | null;
  /** HTML from the server, which has escaped whatever it quotes. */
  problem: string | null;
  /** What the person has to agree to first. */
  ask?: string | null;
}

export function fieldsOf(form: HTMLFormElement, submitter?: HTMLElement | null): URLSearchParams {
  const texts = [...new FormData(form, submitter)].filter(
    (field): field is [string, string] => !(field[1] instanceof File),
  );
  return new URLSearchParams(texts);
}

export async function post(address: string, body: URLSearchParams): Promise<Answer> {
  const reply = await fetch(address, { method: 'POST', body }).catch(() => undefined);
  const kind = reply?.headers.get('content-type') ?? '';
  if (reply?.ok && kind.includes('json')) {
    const answer = (await reply.json()) as Answer;
    const agrees = answer.ask && confirm(answer.ask);
    return agrees ? post(address, new URLSearchParams([...body, ['agreed', 'yes']])) : answer;
  }
  const refusal = kind.includes('text/plain')
    ? await reply?.text()
    : 'That was refused. Reload the page, and try again.';
  return { go: null, say: reply ? (refusal ?? null) : 'There is no answer, so nothing was done.', problem: '' };
}

/** True if the server took it. */
async function send(form: HTMLFormElement, submitter?: HTMLElement | null): Promise<boolean> {
  const address = submitter?.getAttribute('formaction') ?? form.getAttribute('action') ?? '';
  const sent = fieldsOf(form);
  form.ariaBusy = 'true';
  // The answer may lead to a new page. If this one showed the result first, the next key would be lost with it.
  const hasKey = Boolean(submitter?.dataset.key);
  if (hasKey) pause();
  const answer = await post(address, fieldsOf(form, submitter)).finally(() => hasKey && resume());
  form.ariaBusy = null;
  const outcome = form.querySelector('.outcome') ?? document.getElementById(form.dataset.outcome ?? '');
  if (outcome) outcome.innerHTML = answer.problem ?? '';
  form.dispatchEvent(new Event('answered', { bubbles: true }));
  // What has been typed meanwhile is not saved yet.
  if (answer.problem === null && `${fieldsOf(form)}` === `${sent}`) {
    delete form.dataset.dirty;
    if (form.popover) form.hidePopover();
    form.querySelectorAll<HTMLInputElement>('[type=password]').forEach((field) => (field.value = ''));
  }
  if (answer.go) go(answer.go, answer.say);
  else if (answer.problem === null) {
    form.dataset.saved = '';
    await refresh();
    delete form.dataset.saved;
  }
  if (answer.say && !answer.go) toast(answer.say);
  return answer.problem === null;
}

async function submit(form: HTMLFormElement, event: SubmitEvent): Promise<void> {
  event.preventDefault();
  const question = event.submitter?.dataset.confirm;
  if (form.ariaBusy || (question && !confirm(question))) return;
  const earlier = document.querySelector<HTMLFormElement>(`form[data-dirty]#${form.dataset.after ?? 'none'}`);
  if (earlier && !question && !(await send(earlier))) return;
  await send(form, event.submitter);
}

/** The file's text goes into the field for pasting, where it can still be read and changed. */
async function takeSpec(input: HTMLInputElement): Promise<void> {
  const [file, form] = [input.files?.[0], input.form];
  if (!file || !form) return;
  if (file.size > 32 * 2 ** 20) return toast('The file is larger than the limit of 32 MiB');
  try {
    fieldOf(form, 'words').value = new TextDecoder('utf-8', { fatal: true }).decode(await file.arrayBuffer());
    fieldOf(form, 'file_name').value = file.name;
  } catch {
    toast('The file is not UTF-8 text');
  }
}

function filter(form: HTMLFormElement, event: Event): void {
  event.preventDefault();
  const given = [...fieldsOf(form)].filter(([, value]) => value);
  history.replaceState(null, '', `./?${new URLSearchParams(given)}`);
  void refresh();
}

export function handleForms(): void {
  on<'input', HTMLFormElement>('input', 'form', (form) => (form.dataset.dirty = ''));
  on('submit', 'form[method=post]', submit);
  on('input', 'form[data-filter]', filter);
  on('submit', 'form[data-filter]', filter);
  on('change', '[data-spec]', takeSpec);
  on('click', '[data-copy]', async ({ dataset }) => {
    await navigator.clipboard.writeText(document.getElementById(dataset.copy ?? '')?.textContent ?? '');
    toast('Copied');
  });
}
