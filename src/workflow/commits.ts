import type { Attempt, StoredCommit } from '../domain/run/progress.ts';
import type { Run } from '../domain/run/run.ts';
import { getSubjectKey } from '../domain/subject.ts';
import type { Mirror } from '../git/mirror.ts';
import { sanitizeCommitText } from '../text/markdown/escape.ts';
import { createShortId } from '../text/short-id.ts';
import { truncateEnd } from '../text/truncate.ts';
import type { Forge } from './forge.ts';
import type { Services } from './services.ts';

/** The part of `RunContext` that commits need. Commands create one for runs that have ended. */
export interface CommitContext {
  run: Pick<Run, 'subject' | 'spec'>;
  services: Pick<Services, 'store' | 'workspaceManager'>;
  forge: Forge;
}

export type CommitSeries = Pick<Attempt, 'parent' | 'commits'>;

const MAX_SUBJECT_BYTES = 200;
const MAX_BODY_BYTES = 4_000;

export function getMirror({ services, run }: CommitContext): Promise<Mirror> {
  return services.workspaceManager.getMirror(run.subject.repository.id);
}

export function formatCommitMessage(title: string, summary: string): string {
  const subject = truncateEnd(sanitizeCommitText(title.replace(/\s+/g, ' ')), MAX_SUBJECT_BYTES);
  return `${subject}\n\n${truncateEnd(sanitizeCommitText(summary), MAX_BODY_BYTES)}`.trim();
}

/** Stores the patch between `from` and `tree`, so that another machine can restore the tree. */
export async function storeCommit(
  context: CommitContext,
  { from, tree, message }: { from: string; tree: string; message: string },
): Promise<StoredCommit> {
  const patch = await (await getMirror(context)).createPatch(from, tree);
  const patchId = await context.services.store.blobs.put(getSubjectKey(context.run.subject), patch);
  return { patchId, tree, message, committedAt: Date.now() };
}

/** Applies the stored patch to `from` if this machine's mirror lacks the commit's tree. */
export async function restoreTree(
  context: CommitContext,
  from: string,
  { tree, patchId }: StoredCommit,
): Promise<void> {
  const mirror = await getMirror(context);
  if (await mirror.hasTree(tree)) return;
  const patch = await context.services.store.blobs.get(getSubjectKey(context.run.subject), patchId);
  if (!patch) throw new Error(`Patch blob ${patchId} not found.`);
  const actual = await mirror.applyPatch(from, patch);
  if (actual !== tree) throw new Error(`Patch ${patchId} produced tree ${actual}, expected ${tree}.`);
}

/**
 * Writes the commits to the mirror and returns the id of the last. With `isDraft`, their messages include
 * `[skip ci]` unless the directive disables that. Each commit object is created once and then read from the store:
 * a repeated push must send the same id, and a signature makes the id unrepeatable.
 */
export async function ensureCommits(
  context: CommitContext,
  series: CommitSeries,
  { isDraft }: { isDraft: boolean },
): Promise<string> {
  const { run, services, forge } = context;
  const { author, directive } = run.spec;
  const mirror = await getMirror(context);
  const marker = isDraft && directive.holdCi ? '\n\n[skip ci]' : '';
  const signoff = directive.signoff ? `\n\nSigned-off-by: ${author.name} <${author.email}>` : '';
  if (!(await mirror.hasCommit(series.parent))) await forge.fetchRef(series.parent);
  let { parent } = series;
  for (const commit of series.commits) {
    await restoreTree(context, parent, commit);
    const message = `${commit.message}${marker}${signoff}\n`;
    const fields = { tree: commit.tree, parent, message, author, timestamp: commit.committedAt };
    const blobId = `commit-${createShortId(JSON.stringify(fields))}`;
    const object = await services.store.blobs.getOrCreate(getSubjectKey(run.subject), blobId, async () => {
      const unsigned = await mirror.readCommitObject(await mirror.createCommit(fields));
      return forge.signCommit?.(unsigned) ?? unsigned;
    });
    parent = await mirror.writeCommitObject(object);
  }
  return parent;
}
