import type { FakeGitHub } from '../../fakes/github/fake-github.ts';
import type { DemoPrinter } from './printer.ts';
import { createRepositoryPoller } from './repository-watcher.ts';
import { QUANTITY_ISSUE, SAMPLE_PROJECT, SHIPPING_ANSWER, SHIPPING_ISSUE } from './sample-project.ts';

export interface DemoContext {
  github: FakeGitHub;
  printer: DemoPrinter;
  /** Resolves when no webhook, command or run is pending. */
  waitUntilIdle: () => Promise<void>;
  /** True if the real model is used, whose replies are unpredictable and take minutes. */
  live: boolean;
}

/** Performs the maintainer's actions. Returns true if both issues get a pull request that is ready for review. */
export async function runDemoScenario({ github, printer, waitUntilIdle, live }: DemoContext): Promise<boolean> {
  const repo = await github.createRepository({ name: 'cart', files: SAMPLE_PROJECT });
  const { maintainer } = repo;
  const pollRepository = createRepositoryPoller(repo, (event) => printer.printEvent(event), { showProgress: live });
  github.injectFailure({ when: ({ write }) => write, times: Infinity, after: pollRepository });

  async function watchAction(action: Promise<unknown>): Promise<void> {
    await action;
    pollRepository();
    await waitUntilIdle();
  }
  const findReadyPullRequest = (): number | undefined => repo.openPullRequests.find(({ draft }) => !draft)?.number;

  printer.printHeading(live ? '1. A bug' : '1. Rejected work is thrown away, and built again with the lesson');
  const bugIssue = await maintainer.openIssue(QUANTITY_ISSUE);
  await watchAction(maintainer.addLabel(bugIssue.number, 'build'));
  const bugPullRequestNumber = findReadyPullRequest();
  if (bugPullRequestNumber === undefined) {
    printer.printHeading(`The demo ends here: #${bugIssue.number} got no approved pull request.`);
    return false;
  }
  await watchAction(maintainer.mergePullRequest(bugPullRequestNumber));

  printer.printHeading(
    live ? '2. A request that leaves something open' : '2. What a retry cannot solve becomes one question',
  );
  const featureIssue = await maintainer.openIssue(SHIPPING_ISSUE);
  await watchAction(maintainer.addLabel(featureIssue.number, 'build'));
  if (featureIssue.labels.includes('needs-human'))
    await watchAction(maintainer.postComment(featureIssue.number, SHIPPING_ANSWER));
  const featurePullRequestNumber = findReadyPullRequest();
  printer.printHeading(
    featurePullRequestNumber === undefined
      ? `The demo ends here: #${featureIssue.number} got no approved pull request.`
      : `Done: #${bugPullRequestNumber} is merged and #${featurePullRequestNumber} is ready for review. Only people merge.`,
  );
  return featurePullRequestNumber !== undefined;
}
