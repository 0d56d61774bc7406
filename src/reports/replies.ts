import type { Command, Intent } from '../domain/command/command.ts';
import { MAX_CI_REVISIONS, type RefusalCode } from '../domain/command/decide.ts';
import { MAX_REQUEST_BYTES } from '../domain/request.ts';
import type { SubjectHistory } from '../domain/run/subject-history.ts';
import type { Subject } from '../domain/subject.ts';
import { renderCodeSpan } from '../text/markdown/escape.ts';
import { joinParagraphs, renderBullets } from '../text/paragraphs.ts';
import { truncateEnd } from '../text/truncate.ts';
import { formatLine } from './markdown.ts';

const NEW_ISSUE_HINT = 'For more work, open an issue and comment `/build`.';

export function renderRefusalReply(
  refusal: RefusalCode,
  { command, history }: { command: Command; history: SubjectHistory },
): string {
  const subject = `#${command.subject.number}`;
  const pullRequest = `#${history.pullRequests.at(-1)?.number}`;
  return {
    busy: 'A run is still active. Ask again when it has ended, or stop it with `/cancel`.',
    pull_request_open: `${pullRequest} is already open for this. \`/revise <what>\` changes it; \`/retry\` scraps it and starts afresh.`,
    subject_closed: `${subject} is closed. Reopen it and ask again.`,
    subject_merged: `${subject} is merged. ${NEW_ISSUE_HINT}`,
    pull_request_closed: `${pullRequest} is closed. \`/retry [guidance]\` starts afresh.`,
    pull_request_retained: `Mulligan has set ${pullRequest} aside. \`/retry [guidance]\` starts afresh.`,
    pull_request_merged: `${pullRequest} is merged. ${NEW_ISSUE_HINT}`,
    pull_request_replaced: `This attempt was replaced by ${pullRequest}. Ask there.`,
    no_pull_request: 'Mulligan has no pull request for this. `/build` starts one.',
    not_owned:
      'Mulligan does not change pull requests that it did not open. `/review` judges this one; `/retry` rebuilds it on a branch of its own.',
    not_an_issue: '`/build` is for issues. Here, `/review` judges the pull request and `/retry` rebuilds it.',
    nothing_running: 'Nothing is running here.',
    already_released: `${pullRequest} is ready for review, with nothing left to accept.`,
    branch_moved: `${pullRequest} has a commit that Mulligan has not judged. Comment \`/review\` first.`,
    old_commit: `That check run is for an earlier commit. To accept ${pullRequest} as it stands, comment \`/accept <evidence>\`.`,
    superseded: 'This arrived after a later command, so it was not carried out.',
    ci_exhausted: `CI is red again after ${MAX_CI_REVISIONS} revisions, so Mulligan will make no more by itself. \`/revise <what>\` asks for one.`,
  }[refusal];
}

/**
 * `label`, `unlabel` and `closed` get their own wording because the sender may not have meant a command:
 * an issue template can add a label, and any author can close their own issue.
 */
export function renderDenialReply({ kind }: Intent): string {
  if (kind === 'label') return 'Nothing was started: that takes write access. A maintainer can comment `/build`.';
  if (kind === 'closed' || kind === 'unlabel')
    return 'The run goes on: stopping it takes write access. A maintainer can comment `/cancel`.';
  return 'Only people with write access to this repository can direct Mulligan.';
}

export function renderEmptyRequestReply({ kind }: Subject): string {
  return kind === 'issue'
    ? 'This issue has no description, so nothing was started. Add one and comment `/build`.'
    : 'This pull request has no description to rebuild it from. Comment `/retry <what it should do>`.';
}

export const NO_INSTRUCTION_REPLY = 'Say what to change: `/revise <what>`.';

export const OVERSIZE_REQUEST_REPLY = `The description and comments come to more than ${MAX_REQUEST_BYTES / 1000} KB, so nothing was started. Put what matters in a new issue.`;

export function renderProblemReply(problem: string): string {
  return formatLine(problem);
}

export function renderConfigErrorReply(issues: string[]): string {
  return joinParagraphs(
    'Nothing was started, because the configuration has an error:',
    renderBullets(issues.map((issue) => formatLine(issue)).filter(Boolean)),
    'Fix it on the default branch and ask again.',
  );
}

export function renderFailureReply(cause: string): string {
  return `Mulligan could not carry this out: ${renderCodeSpan(cause)}. Ask again, and if this recurs, tell the operator.`;
}

export function renderRefusedPushReply(reason: string): string {
  return `The repository refused the push that takes \`[skip ci]\` off the commits: ${renderCodeSpan(truncateEnd(reason, 500))}. Let Mulligan move its own branches, or set \`hold_ci: false\` and \`/retry\`.`;
}

export function renderHelpReply(
  directives: Array<{ name: string; label: string | null; parameters: string[] }>,
): string {
  const directiveTexts = directives.map(({ name, label, parameters }) => {
    const command = renderCodeSpan([name, ...parameters.map((parameter) => `${parameter}=…`)].join(' '));
    return label === null || label === name ? command : `${command} (label ${renderCodeSpan(label)})`;
  });
  return joinParagraphs(
    renderBullets([
      '`/build [directive] [name=value]` builds this issue, as its label does.',
      "`/retry [guidance]` scraps the pull request and builds afresh. On someone else's, it rebuilds beside it.",
      '`/revise <what>` adds one judged commit, as "Request changes" does.',
      '`/accept <evidence>` releases a draft on your word, as marking it ready does.',
      '`/review` judges any pull request and changes nothing.',
      '`/cancel` stops the run.',
    ]),
    directiveTexts.length > 0 && `Directives: ${directiveTexts.join(', ')}.`,
  );
}
