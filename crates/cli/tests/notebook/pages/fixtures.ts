import { test as base } from '@playwright/test';
import { NotesPage } from './notes.js';

export const unique = (stem: string): string => `${stem} ${Math.random().toString(36).slice(2, 10)}`;

// A test's tag names the write that it is about. With LOSE set, the app really loses that one.
export const test = base.extend<{ notes: NotesPage; seeded: string }>({
  context: async ({ context, baseURL }, use, { tags, testId }) => {
    await context.setExtraHTTPHeaders({ 'x-test': testId });
    if (process.env.LOSE && tags[0])
      await context.addCookies([{ name: 'lose', value: tags[0].slice(1), url: baseURL }]);
    await use(context);
  },
  notes: ({ page }, use) => use(new NotesPage(page)),
  seeded: async ({ request }, use) => {
    const title = unique('Seeded');
    const { id } = await (await request.post('/api/notes', { data: { title } })).json();
    await use(title);
    await request.delete(`/api/notes/${id}`);
  },
});
