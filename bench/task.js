import { createAnswerReply, createBashReply, createEditorReply } from '../dist/fakes/anthropic/script.js';

/** A project with one bug. Its check takes about as long as Node's startup. */
export const PROJECT = {
  '.github/mulligan.yml': 'checks:\n  test: node test/mean.js\n',
  'src/mean.js': 'exports.mean = (xs) => xs.reduce((a, b) => a + b, 0) / 2;\n',
  'test/mean.js': "require('node:assert').equal(require('../src/mean.js').mean([1, 3]), 2);\n",
};

export const ISSUE = { title: 'mean() always divides by 2', body: 'mean([1, 2, 3]) should be 2.' };

export const FIX_REPLY = createEditorReply({
  command: 'str_replace',
  path: 'src/mean.js',
  old_str: '/ 2',
  new_str: '/ xs.length',
});
export const FINAL_REPLY = createAnswerReply({
  title: 'Divide by the length',
  summary: 'mean() takes any length.',
  escalation: null,
});

export const createReviewReply = (findings) =>
  createAnswerReply({ summary: 'It is right.', findings, justified_test_changes: [] });

const TASK = { id: 'T1', title: 'Fix mean()', type: 'code', complexity: 'medium', target: 'src/mean.js' };

/** The script of a run that is approved on its first attempt. */
export const SCRIPT = {
  planner: () => [
    createAnswerReply({
      design: 'Divide by the length.',
      criteria: [{ id: 'AC1', text: ISSUE.body }],
      tasks: [{ ...TASK, acceptance_refs: ['AC1'], dependencies: [] }],
      escalation: null,
    }),
  ],
  builder: () => [createBashReply('cat src/mean.js'), FIX_REPLY, FINAL_REPLY],
  cleaner: () => [createAnswerReply({ remove: [], concerns: [] })],
  reviewer: () => [createReviewReply([])],
  verifier: () => [createAnswerReply({ criteria: [{ id: 'AC1', status: 'satisfied', evidence: 'Ran it.' }] })],
};
