// Popups, downloads, dialogs and errors.
import {
  expect,
  type BrowserContext,
  type Dialog,
  type Download,
  type Locator,
  type Page,
  type Request,
  type WebSocketRoute,
} from '@playwright/test';

import { ignore, type Timeout } from './common';
import { fieldsOf, fits, hasContent, parsed, type Content, type Wanted } from './messages';
import { isAmong, isAt, type Requests } from './requests';
import { valueAt } from './values';

type DialogPlan = { message?: string | RegExp; value?: string; always?: boolean };
type RequestCheck = Requests &
  Content & { status?: number } & Partial<Record<'headers' | 'form', Record<string, Wanted>>>;
type SocketCheck = Content & { url?: Requests['url'] };
type SocketMock = { url: Requests['url']; on?: Wanted; body?: string; json?: unknown };
const watchers = new WeakMap<BrowserContext, Watcher>();

/** Collects what happens in all the tabs of the page's context, so that a later step can ask for it. */
export function watch(page: Page): Watcher {
  const watcher = watchers.get(page.context()) ?? new Watcher(page.context());
  watchers.set(page.context(), watcher);
  return watcher;
}

class Watcher {
  private readonly context: BrowserContext;
  private readonly errors: string[] = [];

  private readonly statuses = new Map<Request, number | undefined>();
  private readonly dialogPlans: (DialogPlan & { accept: boolean; used?: boolean })[] = [];
  private messages: { url: string; text: string; isSent: boolean }[] = [];
  private readonly socketMocks: SocketMock[] = [];
  private readonly mockedSockets: WebSocketRoute[] = [];
  /** The reply or the message that the last check has found. */
  private found = async (): Promise<unknown> => undefined;
  private popups: Page[] = [];
  private downloads: Download[] = [];

  constructor(context: BrowserContext) {
    this.context = context;
    const watchPage = (page: Page) =>
      page
        .on('download', (download) => this.downloads.push(download))
        .on('websocket', (socket) => {
          socket.on('framesent', ({ payload }) =>
            this.messages.push({ url: socket.url(), text: String(payload), isSent: true }),
          );
          socket.on('framereceived', ({ payload }) =>
            this.messages.push({ url: socket.url(), text: String(payload), isSent: false }),
          );
        });
    context.pages().forEach(watchPage);
    context.on('page', (page) => this.popups.push(watchPage(page)));
    context.on('weberror', (thrown) => this.errors.push(String(thrown.error())));
    context.on('dialog', (dialog) => this.answer(dialog).catch(ignore));
    context.on('request', (request) => this.statuses.set(request, undefined));

    context.on('response', (response) => {
      if (this.statuses.has(response.request())) this.statuses.set(response.request(), response.status());
    });
  }

  /** The oldest tab that the app has opened and that has not been asked for yet. */
  async nextPopup({ timeout }: Timeout = {}): Promise<Page> {
    await expect.poll(() => this.popups.length, { message: 'a new tab or window', timeout }).toBeTruthy();
    return this.popups.shift() as Page;
  }

  async openTab(): Promise<Page> {
    const page = await this.context.newPage();
    this.popups = this.popups.filter((popup) => popup !== page);
    return page;
  }

  /** The download that a click begins, or else the oldest that has not been asked for yet. */
  async nextDownload({ click, timeout }: Timeout & { click?: Locator } = {}): Promise<Download> {
    if (click) this.downloads = [];
    await click?.click({ timeout });
    await expect.poll(() => this.downloads.length, { message: 'a download', timeout }).toBeTruthy();
    const download = this.downloads.shift() as Download;
    expect(await download.failure(), 'the download finishes').toBeNull();
    return download;
  }

  acceptDialog(plan: DialogPlan = {}): void {
    this.dialogPlans.push({ ...plan, accept: true });
  }

  dismissDialog(plan: DialogPlan = {}): void {
    this.dialogPlans.push({ ...plan, accept: false });
  }

  /** Fails unless each dialog whose message was given has opened. */
  async checkDialogs(): Promise<void> {
    const missing = () => this.dialogPlans.filter((plan) => !plan.used).flatMap((plan) => plan.message ?? []);
    await expect.poll(missing, 'dialogs that never opened').toEqual([]);
  }

  forgetRequests(): void {
    this.statuses.clear();
    this.messages = [];
  }

  /** Without `status`, any below 400 will do. */
  wasAnswered({ status, ...check }: RequestCheck): boolean {
    const isWanted = (actual?: number) => actual !== undefined && (status ? actual === status : actual < 400);
    const [request] =
      [...this.statuses].find(([request, actual]) => isAsChecked(request, check) && isWanted(actual)) ?? [];
    this.found = async () => (await request?.response())?.json();
    return request !== undefined;
  }

  wasRequested({ status, ...check }: RequestCheck): boolean {
    return [...this.statuses].some(
      ([request, actual]) => isAsChecked(request, check) && (!status || actual === status),
    );
  }

  hasMessage(direction: 'sent' | 'received', { url = /^/, ...content }: SocketCheck = {}): boolean {
    const ofKind = this.messages.filter((it) => it.isSent === (direction === 'sent') && isAt(it.url, url));
    const message = ofKind.find(({ text }) => hasContent(text, content));
    this.found = async () => parsed(message?.text ?? null);
    return message !== undefined;
  }

  /** From the JSON of the reply or the message that the last check has found. */
  async foundValue(path: string): Promise<string> {
    return valueAt(await this.found(), path);
  }

  /** With `on`, the message answers each of the page's that is so. Without, it is sent now, or when a socket opens. */
  async mockSocket(mock: SocketMock): Promise<void> {
    const send = (socket: WebSocketRoute, { json, body }: SocketMock) => {
      const text = json === undefined ? body : JSON.stringify(json);
      if (text === undefined) return;
      socket.send(text);
      this.messages.push({ url: socket.url(), text, isSent: false });
    };
    const open = this.mockedSockets.filter((socket) => !mock.on && isAt(socket.url(), mock.url));
    if (open.length) return open.forEach((socket) => send(socket, mock));
    this.socketMocks.push(mock);
    await this.context.routeWebSocket(
      (url) => isAt(url.href, mock.url),
      (socket) => {
        const own = () => this.socketMocks.filter(({ url }) => isAt(socket.url(), url));
        this.mockedSockets.push(socket);
        socket.onMessage((text) => {
          this.messages.push({ url: socket.url(), text: String(text), isSent: true });
          const answers = own().filter(({ on }) => on && fits(on, String(text)));
          for (const answer of answers.slice(-1)) send(socket, answer);
        });
        for (const greeting of own()) if (!greeting.on) send(socket, greeting);
      },
    );
  }

  /** But for those whose first line contains a text of `except`. */
  pageErrors({ except = [] }: { except?: string[] } = {}): string[] {
    return this.errors.filter((error) => !except.some((text) => error.split('\n')[0]?.includes(text)));
  }

  private async answer(dialog: Dialog): Promise<void> {
    const standing = this.dialogPlans.filter((plan) => plan.always).pop();
    const plan = this.dialogPlans.find((plan) => !plan.always && !plan.used) ?? standing;
    if (!plan) return dialog.type() === 'beforeunload' ? dialog.accept() : dialog.dismiss();
    plan.used = true;
    const [said, wanted = said] = [dialog.message(), plan.message];
    const isRight = typeof wanted === 'string' ? said === wanted : wanted.test(said);
    if (!isRight) expect.soft(said, "the dialog's message").toBe(wanted);
    return plan.accept && isRight ? dialog.accept(plan.value ?? dialog.defaultValue()) : dialog.dismiss();
  }
}

function isAsChecked(request: Request, { headers = {}, form = {}, ...check }: RequestCheck): boolean {
  return (
    isAmong(request, check) &&
    hasContent(request.postData() ?? '', check) &&
    Object.entries(headers).every(([name, wanted]) => fits(wanted, request.headers()[name.toLowerCase()])) &&
    Object.entries(form).every(([name, wanted]) =>
      fieldsOf(request).some(([key, value]) => key === name && fits(wanted, value)),
    )
  );
}
