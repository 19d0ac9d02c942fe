// Popups, downloads, dialogs and errors.
import {
  expect,
  type BrowserContext,
  type Dialog,
  type Download,
  type Locator,
  type Page,
  type Request,
} from '@playwright/test';

import { ignore, type Timeout } from './common';
import { isAmong, type Requests } from './requests';

type DialogPlan = { message?: string | RegExp; value?: string; always?: boolean };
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
  private popups: Page[] = [];
  private downloads: Download[] = [];

  constructor(context: BrowserContext) {
    this.context = context;
    const watchDownloads = (page: Page) => page.on('download', (download) => this.downloads.push(download));
    context.pages().forEach(watchDownloads);
    context.on('page', (page) => this.popups.push(watchDownloads(page)));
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
  }

  /** Without `status`, any below 400 will do. */
  wasAnswered({ status, ...requests }: Requests & { status?: number }): boolean {
    const isWanted = (actual?: number) => actual !== undefined && (status ? actual === status : actual < 400);
    return [...this.statuses].some(([request, actual]) => isAmong(request, requests) && isWanted(actual));
  }

  wasRequested({ status, ...requests }: Requests & { status?: number }): boolean {
    return [...this.statuses].some(([request, actual]) => isAmong(request, requests) && (!status || actual === status));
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
