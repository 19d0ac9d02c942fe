import js from '@eslint/js';
import globals from 'globals';
import typescript from 'typescript-eslint';

export default [
  { ignores: ['target', '.tools', 'crates/cli/tests/gauntlet', 'crates/studio/vendor'] },
  js.configs.recommended,
  ...typescript.configs.strict,
  { languageOptions: { globals: { ...globals.browser, ...globals.node } } },
  { files: ['**/*.cjs', 'crates/playwright/node/*'], rules: { '@typescript-eslint/no-require-imports': 'off' } },
  // Helpers that the test server gives to every page.
  { files: ['crates/cli/tests/**'], languageOptions: { globals: { $: 'readonly', report: 'readonly' } } },
];
