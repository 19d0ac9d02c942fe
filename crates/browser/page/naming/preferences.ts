// What decides between the targets that would all find an element.

export type Strategy = 'role' | 'label' | 'test_id' | 'placeholder' | 'alt' | 'title' | 'text';

export interface Preferences {
  strategies: Strategy[];
  /** What has been typed so far, which is what a person knows a new row by. */
  typed: string[];
}

export const preferences: Preferences = {
  strategies: ['role', 'label', 'test_id', 'placeholder', 'alt', 'title', 'text'],
  typed: [],
};
