import { Hono } from 'hono';
import { listEvaluations } from '../../domain/run/progress.ts';
import { getSubjectKey } from '../../domain/subject.ts';
import { renderArtifacts } from '../../reports/artifacts.ts';
import { getBlobPrefix, listThreads } from '../../store/queries/listings.ts';
import type { Store } from '../../store/store.ts';
import { parseDiffRows } from '../diff-rows.ts';
import { type IndexedAttempt, renderAttemptPage } from '../views/attempt.ts';
import type { AttemptPreview } from '../views/comparison.ts';
import { renderDiffPage } from '../views/diff.ts';
import { renderRunPage } from '../views/run.ts';
import { renderTranscriptPage } from '../views/transcript.ts';

interface RouteEnv {
  Variables: IndexedAttempt;
}

/** Exceeds the size of the rows that an attempt's preview can display. */
const MAX_PREVIEW_BYTES = 32_000;

export function createRunRoutes(store: Store): Hono<RouteEnv> {
  /** Concatenates the patches of `commits`, up to `maxBytes`. Returns null if retention has deleted one. */
  async function readPatch(
    { run, attempt: { commits = [] } }: IndexedAttempt,
    maxBytes?: number,
  ): Promise<Buffer | null> {
    const key = getSubjectKey(run.subject);
    const patches = await Promise.all(
      commits.map(({ patchId }) =>
        maxBytes ? getBlobPrefix(store.database, key, patchId, maxBytes) : store.blobs.get(key, patchId),
      ),
    );
    return patches.every((patch) => patch !== null) ? Buffer.concat(patches).subarray(0, maxBytes) : null;
  }

  return new Hono<RouteEnv>()
    .use('/:run/*', async (context, next) => {
      const run = await store.runs.find(context.req.param('run'));
      if (!run) return context.notFound();
      context.set('run', run);
      return next();
    })
    .use('/:run/attempts/:ordinal/*', async (context, next) => {
      const ordinal = Number(context.req.param('ordinal'));
      const attempt = listEvaluations(context.var.run.progress)[ordinal - 1];
      if (!attempt) return context.notFound();
      context.set('attempt', attempt);
      context.set('ordinal', ordinal);
      return next();
    })
    .get('/:run', async (context) => {
      const { run } = context.var;
      const attempts: AttemptPreview[] = [];
      for (const [index, attempt] of listEvaluations(run.progress).entries()) {
        const indexedAttempt = { run, attempt, ordinal: index + 1 };
        const patch = await readPatch(indexedAttempt, MAX_PREVIEW_BYTES);
        attempts.push({ ...indexedAttempt, preview: patch && parseDiffRows(patch.toString()) });
      }
      const pullRequests = await store.pullRequests.listBySubject(run.subject);
      const threads = await listThreads(store.database, run.id);
      return context.html(renderRunPage(run, attempts, pullRequests, threads));
    })
    .get('/:run/attempts/:ordinal', (context) => context.html(renderAttemptPage(context.var)))
    .get('/:run/attempts/:ordinal/diff', async (context) => {
      const patch = await readPatch(context.var);
      return context.html(
        renderDiffPage(context.var, patch && parseDiffRows(patch.toString()), context.req.query('page')),
      );
    })
    .get('/:run/attempts/:ordinal/patch', async (context) => {
      const patch = await readPatch(context.var);
      if (!patch) return context.notFound();
      return context.body(new Uint8Array(patch), 200, { 'content-type': 'text/plain; charset=utf-8' });
    })
    .get('/:run/artifacts/:name', (context) => {
      const text = new Map(Object.entries(renderArtifacts(context.var.run))).get(context.req.param('name'));
      return text === undefined ? context.notFound() : context.text(text);
    })
    .get('/:run/threads/:thread', async (context) => {
      const { run } = context.var;
      const thread = (await store.threads.listByRun(run.id)).find(({ id }) => id === context.req.param('thread'));
      if (!thread) return context.notFound();
      const turns = await store.threads.listTurns(thread.id);
      return context.html(renderTranscriptPage(run, thread, turns, context.req.query('page')));
    });
}
