import type { CommandResponse } from '../domain/command/command.ts';
import { targetsPendingRevision } from '../domain/command/decide.ts';
import { getHeadCommit } from '../domain/pull-request.ts';
import { getJudgedTree, isAttempt, listEvaluations } from '../domain/run/progress.ts';
import {
  findAttemptByPullRequest,
  findEscalatedRun,
  findHeadEvaluation,
  findPendingRevision,
} from '../domain/run/subject-history.ts';
import { renderRefusalReply, renderRefusedPushReply } from '../reports/replies.ts';
import { releasePullRequest } from '../workflow/stages/release.ts';
import { createUnclaimedForge } from '../workflow/sync.ts';
import type { CommandContext, CommandServices } from './context.ts';

/** Releases the newest pull request, or its pending revision, and records who accepted that tree. */
export async function acceptPullRequest(
  services: CommandServices,
  context: CommandContext,
): Promise<Partial<CommandResponse>> {
  const { store, signal } = services;
  const { command, history } = context;
  const pullRequest = history.pullRequests.at(-1);
  const pendingRevision = targetsPendingRevision(command) ? findPendingRevision(history) : undefined;
  const accepted = pendingRevision ?? (pullRequest && findHeadEvaluation(history, pullRequest));
  if (!pullRequest || !accepted) return { reply: renderRefusalReply('branch_moved', context) };

  // A draft's commits contain `[skip ci]` and must be rewritten, even if their verdict is from a later `/review`.
  const isOwnDraft = pullRequest.state === 'draft' && !pullRequest.foreignHead;
  const released = (isOwnDraft && findAttemptByPullRequest(history, pullRequest)) || accepted;
  const { run, evaluation } = released;
  const { number: pullRequestNumber, branch } = pullRequest;
  const lease = getHeadCommit(pullRequest);
  const { parent, commits } = isAttempt(evaluation) ? evaluation : { parent: lease, commits: [] };
  const result = await releasePullRequest(
    { run, services, forge: createUnclaimedForge(services, run, signal) },
    { parent, commits, branch, pullRequestNumber, lease, base: run.progress.base },
  );
  if (result.kind === 'refused') return { reply: renderRefusedPushReply(result.reason) };
  if (result.kind !== 'released')
    return { reply: renderRefusalReply(result.kind === 'moved' ? 'branch_moved' : 'pull_request_closed', context) };

  await store.pullRequests.update(pullRequest, {
    acceptedBy: command.sender.login,
    acceptedEvidence: command.intent.kind === 'accept' ? command.intent.text : '',
    acceptedTree: getJudgedTree(accepted.evaluation),
  });
  for (const target of [released, accepted]) {
    const index = listEvaluations(target.run.progress).indexOf(target.evaluation);
    await store.runs.amendEndedRun(target.run.id, { ...result, kind: 'accepted', index, pullRequestNumber });
  }
  const escalatedRun = findEscalatedRun(history);
  if (escalatedRun) await store.runs.amendEndedRun(escalatedRun.id, { kind: 'escalationResolved' });
  return { sync: [...new Set([run.id, accepted.run.id, (escalatedRun ?? run).id])] };
}
