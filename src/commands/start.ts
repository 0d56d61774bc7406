import { findDirectiveNameByLabel, resolveDirective, resolveReviewDirective } from '../config/repository/directives.ts';
import { toProjectOverrides } from '../config/repository/project.ts';
import type { Config } from '../config/repository/schema.ts';
import type { CommandResponse, JobKind } from '../domain/command/command.ts';
import { isRequestTooLarge } from '../domain/request.ts';
import type { DirectiveSelection } from '../domain/run/directive.ts';
import { isActive } from '../domain/run/run.ts';
import type { InlineComment, RunSpec } from '../domain/run/spec.ts';
import { collectPriorFeedback, getNextAttemptNumber } from '../domain/run/subject-history.ts';
import {
  NO_INSTRUCTION_REPLY,
  OVERSIZE_REQUEST_REPLY,
  renderEmptyRequestReply,
  renderProblemReply,
} from '../reports/replies.ts';
import { readSubjectHistory } from '../store/store.ts';
import { createShortId } from '../text/short-id.ts';
import type { CommandContext, CommandServices } from './context.ts';
import { snapshotRequest } from './snapshot-request.ts';

/** Stores a `RunSpec` and queues the run. The request is validated before the active run is cancelled. */
export async function startRun(
  services: CommandServices,
  context: CommandContext,
  jobKind: JobKind,
  config: Config,
): Promise<Partial<CommandResponse>> {
  const { store } = services;
  const { command, repositoryClient } = context;
  const { subject, sender, intent } = command;
  // The run id is derived from the command id, so applying a command twice creates only one run.
  const id = createShortId(command.id);
  const previousRun = context.history.runs.findLast((run) => run.id !== id);
  const sync = previousRun ? [previousRun.id, id] : [id];
  if (context.history.runs.some((run) => run.id === id)) return { sync };

  const directiveSelection = selectDirective(context, config);
  const resolve = jobKind === 'review' ? resolveReviewDirective : resolveDirective;
  const resolution = resolve(config, directiveSelection, services.spendLimit);
  if (resolution.kind === 'invalid') return { reply: renderProblemReply(resolution.problem) };
  const [{ request, comments }, author] = await Promise.all([
    snapshotRequest(services, context),
    repositoryClient.getAuthor(),
  ]);
  const isBuild = jobKind === 'build' || jobKind === 'retry';
  if (isBuild && request.body === '' && request.comments.length === 0)
    return { reply: renderEmptyRequestReply(subject) };
  if (jobKind === 'revise' && 'text' in intent && intent.text === '' && comments.length === 0)
    return { reply: NO_INSTRUCTION_REPLY };
  if (isRequestTooLarge(request)) return { reply: OVERSIZE_REQUEST_REPLY };
  const base =
    subject.kind === 'pull_request'
      ? (await repositoryClient.getPullRequest(subject.number)).base
      : resolution.directive.base;

  if (previousRun && isActive(previousRun)) await store.runs.cancel(previousRun.id, sender.login);
  const history = previousRun ? await readSubjectHistory(store, subject) : context.history;
  const job = createJob({ ...context, history }, jobKind, comments);
  await store.runs.create(id, subject, {
    job,
    startedBy: intent.kind === 'ci_failed' && previousRun ? previousRun.spec.startedBy : sender.login,
    requestedAt: command.issuedAt,
    request,
    projectOverrides: toProjectOverrides(config),
    directiveSelection,
    directive: { ...resolution.directive, base },
    author,
    ...collectPriorFeedback(history, job),
  });
  await services.enqueueRun({ id, repositoryId: subject.repository.id });
  return { sync };
}

/** Only a label or `/build` selects a directive. Other intents reuse the previous run's selection. */
function selectDirective({ command: { intent }, history }: CommandContext, config: Config): DirectiveSelection {
  if (intent.kind === 'label') return { name: findDirectiveNameByLabel(config, intent.label), parameters: {} };
  if (intent.kind === 'build') return { name: intent.directive, parameters: intent.parameters };
  return history.runs.at(-1)?.spec.directiveSelection ?? { name: null, parameters: {} };
}

function createJob({ command, history }: CommandContext, jobKind: JobKind, comments: InlineComment[]): RunSpec['job'] {
  const { subject, intent, issueNumber } = command;
  const text = 'text' in intent ? intent.text : '';
  const pullRequestNumber =
    subject.kind === 'pull_request' && issueNumber === subject.number
      ? issueNumber
      : (history.pullRequests.at(-1)?.number ?? issueNumber);
  if (jobKind === 'review') return { kind: 'review', pullRequestNumber };
  if (jobKind === 'revise') {
    const failedCiCommit = intent.kind === 'ci_failed' ? intent.commit : null;
    return {
      kind: 'revise',
      pullRequestNumber,
      instruction: text,
      comments: failedCiCommit ? [] : comments,
      failedCiCommit,
    };
  }
  return {
    kind: 'build',
    branchPrefix: `mulligan/${subject.number}`,
    firstAttempt: getNextAttemptNumber(history),
    guidance: text,
  };
}
