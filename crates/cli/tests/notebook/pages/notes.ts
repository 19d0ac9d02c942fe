import { expect, type Locator, type Page } from '@playwright/test';

export class NotesPage {
  readonly page: Page;

  constructor(page: Page) {
    this.page = page;
  }

  async open(): Promise<void> {
    await this.page.goto('/');
    await expect(this.page.getByRole('list', { name: 'Notes' })).toBeVisible();
  }

  row(title: string): Locator {
    return this.page.getByRole('listitem').filter({ hasText: title });
  }

  async add(title: string): Promise<void> {
    await this.page.getByLabel('Title').fill(title);
    await this.page.getByRole('button', { name: 'Add' }).click();
    await expect(this.page.getByRole('status')).toHaveText('Saved');
  }

  async press(title: string, name: string): Promise<void> {
    await this.row(title).getByRole('button', { name, exact: true }).click();
  }
}
