import type { RepositoryClient } from '../commands/repository-client.ts';
import type { ConfigFile } from '../config/repository/parse.ts';
import type { Command } from '../domain/command/command.ts';
import { CONFIG_PATHS } from '../domain/policy/protected-paths.ts';
import type { Repository } from '../domain/subject.ts';
import { getReplyKey } from '../store/tables/publications.ts';
import { createClient, type GitHubClient, type GitHubServices } from './api/client.ts';
import { ignoreNotFound, isPermanentError, retryTransientErrors } from './api/errors.ts';
import { fetchImage } from './api/images.ts';
import { QuotaExceededError } from './api/rate-limiter.ts';
import { FULL_MEDIA_TYPE, listUserComments } from './api/user-comments.ts';
import { ensureLabel } from './publish/label.ts';
import { ensureComment } from './publish/publication.ts';
import { fetchPullRequest } from './publish/pull-requests.ts';

export function createRepositoryClient(
  github: GitHubServices,
  repository: Repository,
  signal: AbortSignal,
): RepositoryClient {
  const access = { signal, assertWritable: () => Promise.resolve(signal.throwIfAborted()) };
  const client = createClient(github, repository, access);
  const { octokit, repo, app } = client;
  // Commands are stored and have no deadline, so they are retried until GitHub recovers.
  const withRetry = <T>(operation: () => Promise<T>): Promise<T> =>
    retryTransientErrors(operation, { signal, timeoutMs: Infinity });

  /** Only logs a rejected write, as on a locked or deleted issue, so that it does not block later responses. */
  async function sendResponse(command: Command, write: () => Promise<unknown>): Promise<void> {
    try {
      await withRetry(write);
    } catch (error) {
      if (!isPermanentError(error) && !(error instanceof QuotaExceededError)) throw error;
      github.log.warn({ command: command.id, err: error }, 'a command could not be answered');
    }
  }

  return {
    async hasWriteAccess(username) {
      const response = await withRetry(() =>
        ignoreNotFound(octokit.repos.getCollaboratorPermissionLevel({ ...repo, username })),
      );
      return response?.data.permission === 'admin' || response?.data.permission === 'write';
    },
    getAuthor: () =>
      app.getAuthor(async () => (await withRetry(() => octokit.users.getByUsername({ username: app.login }))).data.id),
    getConfigFiles: () => withRetry(() => readConfigFiles(client)),
    async getIssue(issue_number) {
      const { data } = await withRetry(() => octokit.issues.get({ ...repo, issue_number, ...FULL_MEDIA_TYPE }));
      const labels = data.labels.map((label) => (typeof label === 'string' ? label : (label.name ?? '')));
      return {
        state: data.pull_request?.merged_at ? 'merged' : data.state === 'open' ? 'open' : 'closed',
        labels,
        author: data.user?.login ?? '',
        html: data.body_html ?? '',
      };
    },
    getPullRequest: (pullRequestNumber) => withRetry(() => fetchPullRequest(client, pullRequestNumber)),
    listUserComments: (issueNumber, kind) => withRetry(() => listUserComments(client, issueNumber, kind)),
    fetchImage: (link, html) => fetchImage(link, html, new URL(repository.cloneUrl)),
    async ensureLabels(labels) {
      for (const label of labels) await withRetry(() => ensureLabel(client, label));
    },
    addReaction: (command) =>
      sendResponse(command, () =>
        command.source?.kind === 'comment'
          ? octokit.reactions.createForIssueComment({ ...repo, comment_id: command.source.id, content: 'eyes' })
          : octokit.reactions.createForIssue({ ...repo, issue_number: command.issueNumber, content: 'eyes' }),
      ),
    postReply(command, body, { required }) {
      const replyClient = required ? client : createClient(github, repository, { ...access, optional: true });
      return sendResponse(command, () =>
        ensureComment(replyClient, { key: getReplyKey(command.id), issueNumber: command.issueNumber, body }),
      );
    },
  };
}

async function readConfigFiles({ octokit, repo }: GitHubClient): Promise<ConfigFile[]> {
  const files = await Promise.all(
    CONFIG_PATHS.map(async (path) => {
      const response = await ignoreNotFound(octokit.repos.getContent({ ...repo, path }));
      if (!response || !('content' in response.data)) return [];
      // GitHub omits the content of a file over 1 MB, which must not be parsed as an empty file.
      if (response.data.encoding !== 'base64') throw new Error(`${path} is too large to be a configuration file`);
      return [{ path, text: Buffer.from(response.data.content, 'base64').toString() }];
    }),
  );
  return files.flat();
}
