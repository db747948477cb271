import js from '@eslint/js';
import globals from 'globals';

export default [
  {ignores: ['build*/']},
  js.configs.recommended,
  {rules: {eqeqeq: 'error', 'no-shadow': 'error', 'prefer-const': 'error'}},
  {files: ['web/**'], languageOptions: {globals: globals.browser}},
  // Tests also have functions that run in the browser.
  {files: ['tests/**', 'bench/**'], languageOptions: {globals: {...globals.node, ...globals.browser}}},
];
