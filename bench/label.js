import { waitForVerdict, withEnvironment } from './environment.js';
import { computeMedian, repeatRounds } from './measure.js';
import { ISSUE, PROJECT, SCRIPT } from './task.js';

/** Measures latency and GitHub writes for a first-attempt approval on a running server with a prepared base. */
export function runBenchmark() {
  let requestedAt;
  const script = {
    ...SCRIPT,
    planner() {
      requestedAt = performance.now();
      return SCRIPT.planner();
    },
  };
  return withEnvironment({ script }, async ({ github, startServer }) => {
    const repo = await github.createRepository({ files: PROJECT });
    await startServer();
    // More than five rounds would be throttled by GitHub's per-minute write limit.
    const results = await repeatRounds(5, async () => {
      const issue = await repo.maintainer.openIssue(ISSUE);
      const initialWriteCount = github.writes.length;
      const labeledAt = performance.now();
      await repo.maintainer.addLabel(issue.number, 'build');
      await waitForVerdict(repo, issue);
      const writes = github.writes
        .slice(initialWriteCount)
        .filter(({ operation }) => operation !== 'issues/update-comment');
      return {
        firstRequestMs: requestedAt - labeledAt,
        verdictMs: performance.now() - labeledAt,
        writeCount: writes.length,
      };
    });
    const getMedian = (key) => computeMedian(results.map((result) => result[key]));
    return [
      { measure: 'Label to first model request', value: getMedian('firstRequestMs'), unit: 'ms' },
      { measure: 'Label to verdict', value: getMedian('verdictMs'), unit: 'ms' },
      { measure: 'GitHub writes, pushes included, status edits excluded', value: getMedian('writeCount'), unit: '' },
    ];
  });
}
