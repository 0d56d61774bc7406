import { z } from 'zod';
import { createCleanerSpec } from '../../agents/roles/cleaner.ts';
import { runChecks } from '../../checks/checker.ts';
import { listAddedComments } from '../../checks/comments/added-comments.ts';
import { removeComments } from '../../checks/comments/remove.ts';
import { EscalationError } from '../../domain/run/escalation.ts';
import { getCurrentAttempt, StoredCommit } from '../../domain/run/progress.ts';
import { createEnvelope, ValidationEnvelope } from '../../domain/verdict/verdict.ts';
import { restoreTree, storeCommit } from '../commits.ts';
import type { RunContext } from '../engine/context.ts';
import { defineStep } from '../engine/step.ts';
import { runThread } from '../engine/thread.ts';
import type { RunEnvironment } from '../environment.ts';

const MAX_COMMENTS = 400;
const MAX_NAMED_FILES = 10;

const runCleaner = defineStep({
  getName: ({ from, tree }: { from: string; tree: string }) => `clean ${from}..${tree}`,
  phase: 'cleaning',
  // `commit` holds the removals, as a commit on `input.tree`.
  schema: z.object({ envelope: ValidationEnvelope, commit: StoredCommit.nullable() }),
  async run(environment: RunEnvironment, { from, tree }, key) {
    const { mirror, run } = environment;
    const readText = (path: string): Promise<string | null> => mirror.readFile(tree, path);
    const added = await listAddedComments(await environment.getChange(from, tree), readText);
    const comments = added.comments.slice(0, MAX_COMMENTS);
    const envelope = createEnvelope('cleaner');
    const unchanged = { envelope, commit: null };
    function addWarning(what: string): typeof unchanged {
      envelope.warnings.push({ what });
      return unchanged;
    }

    if (added.skipped.length > 0) {
      const paths = added.skipped.slice(0, MAX_NAMED_FILES).map((path) => `\`${path}\``);
      addWarning(`Comments were not cleaned in files that Mulligan cannot parse: ${paths.join(', ')}.`);
    }
    if (added.comments.length > MAX_COMMENTS)
      addWarning(`Only the first ${MAX_COMMENTS} added comments were looked at.`);
    if (comments.length === 0) return { envelope: { ...envelope, skipped: 'No comment was added.' }, commit: null };

    const agentSpec = createCleanerSpec({ title: run.spec.request.title, comments });
    const answer = await runThread(environment, key, agentSpec, { tools: null }).catch((error: unknown) => {
      if (error instanceof EscalationError) return null;
      throw error;
    });
    if (!answer) return addWarning('Comment cleanup was skipped: the cleaner gave no answer.');
    for (const concern of answer.concerns) addWarning(concern);

    const edits = await removeComments(comments, answer.remove, readText);
    const cleanedTree = edits.length > 0 ? await mirror.editTree(tree, edits) : tree;
    if (cleanedTree === environment.baseTree || cleanedTree === from)
      return addWarning('Comment cleanup was skipped: it would have left no change.');
    if (cleanedTree !== tree && (await breaksAnyCheck(environment, tree, cleanedTree)))
      return addWarning('Comment cleanup broke a check, so it was undone.');

    const removed = comments.filter(
      ({ id, path }) => answer.remove.includes(id) && edits.some((edit) => edit.path === path),
    );
    envelope.evidence.push(`Removed ${removed.length} of ${comments.length} added comments.`);
    if (cleanedTree === tree) return unchanged;
    return { envelope, commit: await storeCommit(environment, { from: tree, tree: cleanedTree, message: key }) };
  },
});

const amendCommit = defineStep({
  getName: ({ tree }) => `amend to ${tree}`,
  phase: 'cleaning',
  schema: StoredCommit,
  run: (context: RunContext, input: Parameters<typeof storeCommit>[1]) => storeCommit(context, input),
});

/** Amends the attempt's last commit to remove narrating comments added since `from`. Null without a cleaner. */
export async function cleanComments(environment: RunEnvironment, from: string): Promise<ValidationEnvelope | null> {
  const { commits, parent } = getCurrentAttempt(environment.getProgress());
  const lastCommit = commits.at(-1);
  if (!lastCommit) return null;
  const { envelope, tree } = await getCleanedTree(environment, from, lastCommit.tree);
  if (tree !== lastCommit.tree) {
    const input = { from: commits.at(-2)?.tree ?? parent, tree, message: lastCommit.message };
    const amended = await amendCommit(environment, input);
    environment.emit({ kind: 'workReplaced', work: { commits: commits.with(-1, amended) } });
  }
  return envelope;
}

/** `tree` without the narrating comments added since `from`. */
export async function getCleanedTree(
  environment: RunEnvironment,
  from: string,
  tree: string,
): Promise<{ envelope: ValidationEnvelope | null; tree: string }> {
  if (!environment.run.spec.directive.stages.includes('cleaner')) return { envelope: null, tree };
  const { envelope, commit } = await runCleaner(environment, { from, tree });
  if (commit) await restoreTree(environment, tree, commit);
  return { envelope, tree: commit?.tree ?? tree };
}

async function breaksAnyCheck(environment: RunEnvironment, tree: string, cleanedTree: string): Promise<boolean> {
  const listFailedChecks = async (checkedTree: string): Promise<string[]> =>
    (await runChecks(environment, checkedTree)).reports
      .filter(({ outcome }) => outcome === 'broken' || outcome === 'failed_on_base')
      .map(({ name }) => name);
  const failedAfter = await listFailedChecks(cleanedTree);
  if (failedAfter.length === 0) return false;
  const failedBefore = await listFailedChecks(tree);
  return failedAfter.some((name) => !failedBefore.includes(name));
}
