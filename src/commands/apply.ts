import { findDirectiveNameByLabel, listDirectives } from '../config/repository/directives.ts';
import { type ConfigFile, mentionsLabel, parseConfig } from '../config/repository/parse.ts';
import { type Command, type CommandResponse, isPassive } from '../domain/command/command.ts';
import {
  decideCommand,
  type Decision,
  isDuplicateLabelEvent,
  requiresAuthorization,
} from '../domain/command/decide.ts';
import { parseSlashCommand } from '../domain/command/slash-command.ts';
import { isActive } from '../domain/run/run.ts';
import { getSubjectKey } from '../domain/subject.ts';
import {
  renderConfigErrorReply,
  renderDenialReply,
  renderHelpReply,
  renderProblemReply,
  renderRefusalReply,
} from '../reports/replies.ts';
import { readSubjectHistory } from '../store/store.ts';
import type { StoredCommand } from '../store/tables/commands.ts';
import { acceptPullRequest } from './accept.ts';
import type { CommandContext, CommandServices } from './context.ts';
import type { RepositoryClient } from './repository-client.ts';
import { startRun } from './start.ts';
import { refreshSubjectState } from './subject-state.ts';

export type ApplyResult = { authorized: boolean; response: CommandResponse } | 'deferred';

export const EMPTY_RESPONSE: CommandResponse = { react: false, reply: null, sync: [] };
const IGNORED_RESULT: ApplyResult = { authorized: false, response: EMPTY_RESPONSE };

/** Refreshes the subject's state, decides the command, authorizes its sender and executes the decision. */
export async function applyCommand(
  services: CommandServices,
  { command: receivedCommand, decision: storedDecision }: StoredCommand,
): Promise<ApplyResult> {
  const { store } = services;
  const repositoryClient = services.createRepositoryClient(receivedCommand.subject.repository);
  const command = await resolveInlineCommand(repositoryClient, receivedCommand);
  const { subject, intent, sender } = command;
  const storedHistory = await readSubjectHistory(store, subject);
  if (isPassive(intent) && storedHistory.runs.length === 0) return IGNORED_RESULT;
  const pastCommands = await store.commands.listHistory(getSubjectKey(subject));
  if (isDuplicateLabelEvent(pastCommands, command)) return IGNORED_RESULT;

  let files: Promise<ConfigFile[]> | undefined;
  const getConfigFiles = (): Promise<ConfigFile[]> => (files ??= repositoryClient.getConfigFiles());
  if (intent.kind === 'label' && !isDirectiveLabel(await getConfigFiles(), intent.label)) return IGNORED_RESULT;

  const { history, issue, outdatedRunIds, ...refreshed } = await refreshSubjectState(
    services,
    repositoryClient,
    command,
    storedHistory,
  );
  const state = { ...refreshed.state, history: pastCommands };
  const decision = storedDecision ?? decideCommand(state, command);
  if (decision.kind === 'defer') return 'deferred';
  const silentResponse = { ...EMPTY_RESPONSE, sync: outdatedRunIds };
  if (decision.kind === 'ignore') return { authorized: false, response: silentResponse };

  const authorized =
    storedDecision !== null ||
    !requiresAuthorization(state, command) ||
    (!sender.bot && (await repositoryClient.hasWriteAccess(sender.login)));
  if (!authorized)
    return { authorized, response: { ...silentResponse, reply: sender.bot ? null : renderDenialReply(intent) } };

  const response = await executeDecision(
    services,
    { command, repositoryClient, history, issue, getConfigFiles },
    decision,
  );
  const shouldReact = !isPassive(intent) && !response.reply;
  return {
    authorized,
    response: {
      react: shouldReact,
      reply: response.reply ?? null,
      sync: [...new Set([...outdatedRunIds, ...(response.sync ?? [])])],
    },
  };
}

function isDirectiveLabel(files: ConfigFile[], label: string): boolean {
  const parseResult = parseConfig(files);
  return parseResult.kind === 'valid'
    ? findDirectiveNameByLabel(parseResult.config, label) !== null
    : mentionsLabel(files, label);
}

async function executeDecision(
  services: CommandServices,
  context: CommandContext,
  decision: Exclude<Decision, { kind: 'defer' | 'ignore' }>,
): Promise<Partial<CommandResponse>> {
  const { command, history } = context;
  switch (decision.kind) {
    case 'refuse':
      return { reply: renderRefusalReply(decision.refusal, context) };
    case 'explain':
      return { reply: renderProblemReply(decision.problem) };
    case 'help':
      return createHelpResponse(context);
    default:
      await services.store.commands.saveDecision(command.id, decision);
  }
  if (decision.kind === 'accept') return acceptPullRequest(services, context);
  if (decision.kind === 'start') {
    const parseResult = parseConfig(await context.getConfigFiles());
    return parseResult.kind === 'valid'
      ? startRun(services, context, decision.job, parseResult.config)
      : { reply: renderConfigErrorReply(parseResult.problems) };
  }
  const run = history.runs.find(isActive) ?? history.runs.at(-1);
  if (run) await services.store.runs.cancel(run.id, command.sender.login);
  return { sync: run ? [run.id] : [] };
}

/** Also creates the directives' labels, so that users can select them in GitHub's label list. */
async function createHelpResponse({
  repositoryClient,
  getConfigFiles,
}: CommandContext): Promise<Partial<CommandResponse>> {
  const parseResult = parseConfig(await getConfigFiles());
  const directives = parseResult.kind === 'valid' ? listDirectives(parseResult.config) : [];
  await repositoryClient.ensureLabels(
    directives.flatMap(({ label }) =>
      label === null ? [] : [{ name: label, description: 'Has Mulligan build this issue' }],
    ),
  );
  return { reply: renderHelpReply(directives) };
}

/** Uses the first slash command in a review's inline comments, which the review's webhook omits. */
async function resolveInlineCommand(repositoryClient: RepositoryClient, command: Command): Promise<Command> {
  if (command.intent.kind !== 'commented') return command;
  const comments = await repositoryClient.listUserComments(command.issueNumber, 'pull_request');
  for (const { inline, body } of comments) {
    const slashCommand = inline && inline.reviewId === command.source?.id && parseSlashCommand(body);
    // `text` is cleared because the builder already receives each inline comment with its diff hunk.
    if (slashCommand)
      return { ...command, intent: slashCommand.kind === 'revise' ? { ...slashCommand, text: '' } : slashCommand };
  }
  return command;
}
