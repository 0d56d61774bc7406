import {
  type Comment,
  type InlineComment,
  isPullRequest,
  type Issue,
  type PullRequest,
} from '../../fakes/github/entities.ts';
import type { FakeRepository } from '../../fakes/github/fake-repository.ts';
import { stripControlCharacters } from '../../text/characters.ts';

export interface DemoEvent {
  heading: string;
  body?: string;
  variant?: 'user' | 'success' | 'failure' | 'attention';
}

/** `key` deduplicates events across polls. */
type KeyedEvent = DemoEvent & { key: string };

/** The summary of the only `<details>` element printed expanded: it shows the feedback passed between attempts. */
const EXPANDED_SUMMARY = 'Feedback that the builder was given';

/**
 * Returns a function that calls `onEvent` for each item added to the issues and pull requests of `repo` since its
 * last call, with `<details>` elements collapsed. If `showProgress` is true, each change to the first line of a
 * status comment is also reported.
 */
export function createRepositoryPoller(
  repo: FakeRepository,
  onEvent: (event: DemoEvent) => void,
  { showProgress }: { showProgress: boolean },
): () => void {
  const seenKeys = new Set<string>();
  return () => {
    const events = repo.subjects.flatMap((subject) => listEvents(repo, subject, showProgress));
    for (const { key, heading, body = '', variant } of events) {
      if (seenKeys.has(key)) continue;
      seenKeys.add(key);
      onEvent({ heading: stripControlCharacters(heading), body: toPlainText(body), variant });
    }
  };
}

function listEvents(repo: FakeRepository, subject: Issue, showProgress: boolean): KeyedEvent[] {
  const { number, author, title, body, labels, comments } = subject;
  const openedEvent: DemoEvent = isPullRequest(subject)
    ? { heading: `Mulligan opens draft #${number}: ${title}`, body: body?.replace(/^.*\n+/, '') }
    : { heading: `The ${author} opens issue #${number}: ${title}`, body: body ?? '', variant: 'user' };
  return [
    { key: `${number}`, ...openedEvent },
    ...labels.map((label): KeyedEvent => {
      const key = `${number} ${label}`;
      return label === 'needs-human'
        ? { key, heading: `Mulligan labels #${number} "${label}"`, variant: 'attention' }
        : { key, heading: `The ${author} labels #${number} "${label}"`, variant: 'user' };
    }),
    ...comments.flatMap((comment) => listCommentEvents(repo, number, comment, showProgress)),
    ...(isPullRequest(subject) ? listPullRequestEvents(repo, subject) : []),
  ];
}

function listCommentEvents(
  repo: FakeRepository,
  number: number,
  { id, author, body }: Comment,
  showProgress: boolean,
): KeyedEvent[] {
  const key = `comment ${id}`;
  if (author !== repo.state.app.bot) {
    return [{ key, heading: `The ${author} comments on #${number}`, body, variant: 'user' }];
  }
  if (!body.includes('<!-- mulligan:status:')) {
    return [{ key, heading: `Mulligan comments on #${number}`, body, variant: 'attention' }];
  }
  const [state] = toPlainText(body).split('\n');
  return showProgress ? [{ key: `${key} ${state}`, heading: `Status of #${number}: ${state}` }] : [];
}

function listPullRequestEvents(
  { checkRuns, branches }: FakeRepository,
  { number, reviews, headSha, head, draft, state, merge }: PullRequest,
): KeyedEvent[] {
  const events: KeyedEvent[] = reviews.map(({ id, body, comments }) => ({
    key: `review ${id}`,
    heading: `Mulligan reviews #${number}`,
    body: [body, ...comments.map(formatInlineComment)].join('\n'),
  }));
  for (const { id, conclusion } of checkRuns.filter((run) => run.sha === headSha && run.conclusion)) {
    const variant = conclusion === 'success' || conclusion === 'failure' ? conclusion : 'attention';
    events.push({ key: `check ${id}`, heading: `The check "Mulligan" on #${number}: ${conclusion}`, variant });
  }
  if (!draft)
    events.push({ key: `${number} ready`, heading: `Mulligan marks #${number} ready for review`, variant: 'success' });
  if (merge) {
    events.push({ key: `${number} merged`, heading: `The ${merge.by} merges #${number}`, variant: 'user' });
  } else if (state === 'closed' && !branches.includes(head)) {
    events.push({
      key: `${number} closed`,
      heading: `Mulligan closes #${number} and deletes ${head}`,
      variant: 'failure',
    });
  }
  return events;
}

/** Quotes the commented line above `body`, as GitHub does. That line is the last one of `diffHunk`. */
function formatInlineComment({ path, line, diffHunk, body }: InlineComment): string {
  const code = diffHunk.trimEnd().split('\n').at(-1)?.slice(1).trim();
  return `On ${path}, line ${line}:\n${`> ${code}\n${body}`.replace(/^/gm, '  ')}`;
}

function toPlainText(markdown: string): string {
  const innermostDetails = /<details><summary>([^<]*)<\/summary>((?:(?!<details>)[^])*?)<\/details>/;
  let text = markdown.replace(/<!--.*?-->/g, '');
  while (innermostDetails.test(text)) {
    text = text.replace(innermostDetails, (_, summary: string, content: string) =>
      summary === EXPANDED_SUMMARY ? `▾ ${summary}${content.replace(/\n(?=.)/g, '\n  ')}` : `▸ ${summary}`,
    );
  }
  return stripControlCharacters(
    text
      .replace(/\*\*|^### |^> \[!IMPORTANT\]\n/gm, '')
      .replace(/\n\s*\n/g, '\n')
      .trim(),
  );
}
