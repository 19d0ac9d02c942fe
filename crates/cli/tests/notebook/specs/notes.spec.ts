// Each title begins with what the proof is to say of the test.
import { expect } from '@playwright/test';
import { test, unique } from '../pages/fixtures.js';
import { NotesPage } from '../pages/notes.js';

test('strong: a new note is there after a reload', { tag: '@add' }, async ({ notes }) => {
  const title = unique('Fern');
  await notes.open();
  await notes.add(title);
  await notes.open();
  await expect(notes.row(title)).toBeVisible();
});

test('weak: a new note shows at once', { tag: '@add' }, async ({ notes }) => {
  const title = unique('Moss');
  await notes.open();
  await notes.add(title);
  await expect(notes.row(title)).toBeVisible();
});

test('weak: only its tidying needs the note', { tag: '@add' }, async ({ notes, request }) => {
  const title = unique('Ivy');
  await notes.open();
  const [reply] = await Promise.all([notes.page.waitForResponse((it) => it.status() === 201), notes.add(title)]);
  const removed = await request.delete(`/api/notes/${(await reply.json()).id}`);
  expect(removed.status()).toBe(200);
});

test('strong: somebody else sees a renamed note', { tag: '@change' }, async ({ notes, seeded, browser }) => {
  const title = unique('Reed');
  await notes.open();
  notes.page.once('dialog', (dialog) => dialog.accept(title));
  await notes.press(seeded, 'Rename');
  await notes.row(title).waitFor();
  const other = new NotesPage(await (await browser.newContext()).newPage());
  await other.open();
  await other.row(title).waitFor({ timeout: 2000 });
  await other.page.context().close();
});

test('strong: the API has the pin', { tag: '@change' }, async ({ notes, seeded, request }) => {
  const isPinned = async () =>
    (await (await request.get('/api/notes')).json()).find((it) => it.title === seeded).pinned;
  await notes.page.route('**/api/**', (route) => route.continue());
  await notes.open();
  await notes.press(seeded, 'Pin');
  await expect.poll(isPinned).toBe(true);
});

test('weak: a deleted row goes, and an error is caught', { tag: '@delete' }, async ({ notes, seeded }) => {
  await notes.open();
  await notes.press(seeded, 'Delete');
  await expect(notes.row(seeded)).toHaveCount(0);
  await notes.open();
  await expect(notes.row(seeded))
    .toHaveCount(0, { timeout: 300 })
    .catch(() => undefined);
});

test('unproven: the write is mocked', async ({ notes }) => {
  await notes.open();
  await notes.page.route('**/api/notes', (route) => route.fulfill({ json: { id: 9, title: 'Rush' } }));
  await notes.add('Rush');
});

test('unproven: a draft stays in the browser', async ({ page }) => {
  await page.goto('/draft');
  await page.getByLabel('Draft').fill('Sedge');
  await page.reload();
  await expect(page.getByLabel('Draft')).toHaveValue('Sedge');
});

test.describe.serial('one note', () => {
  const title = unique('Yew');

  test('weak: is added', { tag: '@add' }, async ({ notes }) => {
    await notes.open();
    await notes.add(title);
  });

  test('strong: is deleted', { tag: '@delete' }, async ({ notes }) => {
    await notes.open();
    await notes.press(title, 'Delete');
    await expect(notes.row(title)).toHaveCount(0);
    await notes.open();
    await expect(notes.row(title)).toHaveCount(0);
  });
});
