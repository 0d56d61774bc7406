import { createAttempt, INITIAL_PROGRESS } from '../../src/domain/run/progress.ts';
import { findAttemptByPullRequest } from '../../src/domain/run/subject-history.ts';
import { computeReadiness } from '../../src/domain/verdict/readiness.ts';
import { createEnvelope } from '../../src/domain/verdict/verdict.ts';
import { renderOutcomeComment } from '../../src/reports/outcome.ts';
import { renderPullRequestBody } from '../../src/reports/pull-request.ts';
import { renderCheckRun, renderReview } from '../../src/reports/review.ts';
import { renderStatusComment } from '../../src/reports/status.ts';

const createCommitId = (number) => String(number).padEnd(40, 'c0ffee');

/** Returns `SubjectHistory` fixtures for issue 7. `decorate` is applied to every untrusted string. */
export function createCases(decorate = (text: string) => text) {
  const plan = {
    design: decorate(
      'Parse the offset in `parseDate` and keep times in UTC from there on. The public API stays as it is.',
    ),
    criteria: [
      { id: decorate('AC1'), text: decorate('`2027-03-01T00:30+02:00` is read as 28 February, 22:30 UTC.') },
      { id: decorate('AC2'), text: decorate('A date with no offset is read as before.') },
    ],
    tasks: [
      {
        id: decorate('T1'),
        title: decorate('Read the offset'),
        type: 'code',
        complexity: 'medium',
        target: decorate('src/parse.js'),
        acceptance_refs: [decorate('AC1'), decorate('AC2')],
        dependencies: [],
      },
      {
        id: decorate('T2'),
        title: decorate('Describe offsets'),
        type: 'docs',
        complexity: 'simple',
        target: decorate('README.md'),
        acceptance_refs: [decorate('AC1')],
        dependencies: [decorate('T1')],
      },
    ],
  };
  const tasks = plan.tasks.map(({ id }) => ({ id, status: 'done' }));
  const createBlocker = (description) => ({
    what: decorate(description),
    why: decorate('The sign is applied to the hours only, so the minutes move the time the wrong way.'),
    expected: decorate('`-03:30` adds three and a half hours.'),
    path: decorate('src/parse.js'),
    line: 41,
    inDiff: true,
    repro: {
      script: decorate(`node -e 'assert.equal(require("./src/parse").offset("-03:30"), -210)'`),
      fails_with: '-150',
    },
    proof: decorate('Mulligan ran the repro, and it failed as predicted.'),
    output: decorate('AssertionError: -150 == -210'),
  });
  const warning = {
    what: decorate('No test covers the `Z` suffix.'),
    why: decorate('It takes its own branch in `offset`.'),
    expected: decorate('One case in the offset table.'),
    path: decorate('test/parse.test.js'),
    line: 12,
  };
  const manualFinding = {
    what: decorate('AC2 needs a person: A date with no offset is read as before.'),
    proof: decorate('Import an old export on a machine in Tokyo and compare its dates.'),
  };

  function createVerdict(summary, findings = {}, manualFindings: object[] = []): any {
    const evidence: any = {
      envelopes: [
        createEnvelope('cleaner', { evidence: [decorate('Removed 1 of 3 added comments.')] }),
        createEnvelope('checker', { evidence: [decorate('`lint` passed.'), decorate('`test` passed.')] }),
        createEnvelope('integrity', { evidence: [decorate('The new tests fail without the change.')] }),
        createEnvelope('reviewer', findings),
        createEnvelope('verifier', {
          manual: manualFindings as any,
          evidence: [decorate(`${2 - manualFindings.length} of 2 criteria satisfied.`)],
        }),
      ],
      checks: ['lint', 'test'].map((name) => ({
        name: decorate(name),
        run: decorate(`npm run ${name}`),
        required: true,
        outcome: 'passed',
        seconds: 3,
        output: '',
      })),
      criteria: plan.criteria.map((criterion, index) => ({
        ...criterion,
        status: manualFindings.length > 0 && index === 1 ? 'manual' : 'satisfied',
        evidence: decorate('Ran `parseDate` on it and compared the result.'),
      })),
    };
    return { ...evidence, tree: 'tree', summary: decorate(summary), readiness: computeReadiness(evidence) };
  }

  const FAILURES = [
    [
      'Negative offsets with minutes are off by an hour.',
      'The sign was applied to the hours alone.',
      'Convert to minutes first, then apply the sign.',
    ],
    [
      'Dates with no offset moved from local time to UTC.',
      'A missing offset was treated as zero.',
      'Keep the old path when there is no offset.',
    ],
    [
      'Two existing tests disagree about dates with no offset.',
      'The importer expects local time and the exporter UTC.',
      'Decide which is meant, and change the other.',
    ],
  ];
  const rejections = FAILURES.map(([description, cause, fix]) => {
    const judgedVerdict = createVerdict('Offsets are read now, but not all of them rightly.', {
      blockers: [createBlocker(description)],
    });
    const { why, expected, path } = createBlocker(description);
    const feedback = {
      reasoning: judgedVerdict.summary,
      findings: [{ what: decorate(description), why, expected, path }],
    };
    return { verdict: judgedVerdict, feedback, lesson: { cause: decorate(cause), fix: decorate(fix) } };
  });

  const createTestAttempt = (number, overrides = {}) =>
    createAttempt({
      number,
      branch: `mulligan/7-attempt-${number}`,
      parent: createCommitId(0),
      commits: [{ patchId: '', tree: 'tree', message: '', committedAt: 0 }],
      title: decorate('Read UTC offsets in parseDate'),
      summary: decorate(
        '`parseDate` now reads a trailing offset and converts the time to UTC. Dates without one are read as before.',
      ),
      plan: plan as any,
      tasks: tasks as any,
      priorFeedback: {
        feedback: rejections[number - 2]?.feedback ?? null,
        lessons: rejections.slice(0, number - 1).map(({ lesson }) => lesson),
      },
      pushed: true,
      pullRequestNumber: 7 + number,
      judgedCommit: createCommitId(number),
      ...overrides,
    });
  const createRun = (status, progress = {}, job: object = { kind: 'build', guidance: '' }, request = {}): any => ({
    id: `run-${status}`,
    subject: { kind: 'issue', number: 7 },
    status,
    costUsd: 1.84,
    spec: {
      job,
      startedBy: 'maintainer',
      request: { skippedImages: [], ...request },
      directive: { maxRetries: 2, stages: ['planner'] },
    },
    progress: { ...INITIAL_PROGRESS, base: { branch: 'main', commit: createCommitId(0) }, plan, tasks, ...progress },
  });
  /** Adds a pull request for each published attempt of `initialRun`. All but the last are scrapped. */
  const createHistory = (initialRun, lastPullRequestOverrides = {}, ...laterRuns): any => ({
    runs: [initialRun, ...laterRuns],
    pullRequests: initialRun.progress.attempts
      .filter(({ pullRequestNumber }) => pullRequestNumber)
      .map(({ pullRequestNumber, branch, number }, index, publishedAttempts) => ({
        number: pullRequestNumber,
        runId: initialRun.id,
        branch,
        base: 'main',
        commit: createCommitId(number),
        foreignHead: null,
        ...(index < publishedAttempts.length - 1
          ? { state: 'scrapped', replacedBy: pullRequestNumber + 1 }
          : { state: 'draft', replacedBy: null, ...lastPullRequestOverrides }),
      })),
  });

  const createEscalatedHistory = (reason, question, { output = '', attempts = [] as object[] } = {}) =>
    createHistory(
      createRun('blocked', {
        attempts,
        escalation: { reason, question: decorate(question), output: output && decorate(output) },
      }),
    );
  const createRejectedAttempts = (count) =>
    rejections.slice(0, count).map((rejection, index) => createTestAttempt(index + 1, rejection));
  const approvedVerdict = createVerdict('Offsets are read and applied rightly, negative ones included.', {
    warnings: [warning],
  });
  const waitingVerdict = createVerdict('Offsets are read and applied rightly.', {}, [manualFinding]);
  const approvedRun = createRun(
    'approved',
    { attempts: [...createRejectedAttempts(1), createTestAttempt(2, { verdict: approvedVerdict })] },
    { kind: 'build', guidance: decorate('Do not add a date library.') },
  );
  const waitingRun = createRun('waiting', { attempts: [createTestAttempt(1, { verdict: waitingVerdict })] });
  const releasedOverrides = { state: 'released' };
  const createRevisionHistory = (status, progress, overrides = {}) =>
    createHistory(approvedRun, releasedOverrides, {
      ...createRun(status, progress, { kind: 'revise', pullRequestNumber: 9, failedCiCommit: null, ...overrides }),
      id: 'revision',
    });
  const createUnpushedAttempt = (judgedVerdict) =>
    createTestAttempt(2, {
      verdict: judgedVerdict,
      pushed: false,
      judgedCommit: null,
      diffPreview: decorate('-const sign = 1;\n+const sign = -1;'),
    });

  return {
    escalations: {
      ambiguous: createEscalatedHistory(
        'ambiguous',
        'Should a date with no offset be read as local time, as the importer does, or as UTC, as the exporter does?',
      ),
      missing_information: createEscalatedHistory(
        'missing_information',
        'Which export shows the wrong date? The issue names a file that is not attached.',
      ),
      missing_capability: createEscalatedHistory(
        'missing_capability',
        'The fault shows only against the billing server. Can you add one of its responses as a fixture?',
      ),
      repeated_failure: createEscalatedHistory(
        'repeated_failure',
        'A fresh builder wrote exactly the change that was rejected before. What should the next attempt do differently?',
        { attempts: [...createRejectedAttempts(1), createTestAttempt(2, rejections[0])] },
      ),
      attempts_exhausted: createEscalatedHistory(
        'attempts_exhausted',
        'Should a date with no offset be read as local time, as the importer does, or as UTC, as the exporter does?',
        { attempts: createRejectedAttempts(3) },
      ),
      invalid_plan: createEscalatedHistory(
        'invalid_plan',
        'Can you restate the request, or split it into smaller ones?',
        { output: 'No task covers AC2.' },
      ),
      no_change: createEscalatedHistory(
        'no_change',
        'Is there still something to do? If so, what should be different?',
        {
          output:
            'Offsets have been read since version 2.1, and the example in the issue gives the right time on the default branch.',
        },
      ),
      policy_violation: createEscalatedHistory(
        'policy_violation',
        'Can this be done without what the policy forbids? If not, that part needs a person.',
        { output: '.github/workflows/ci.yml is a workflow.' },
      ),
      limit_reached: createEscalatedHistory(
        'limit_reached',
        'An agent used its 100 turns. Raise `limits.turns` in `.github/mulligan.yml`, or narrow the request.',
        { attempts: [...createRejectedAttempts(1), createTestAttempt(2, { judgedCommit: null })] },
      ),
      setup_failed: createEscalatedHistory(
        'setup_failed',
        'Which command sets this repository up? Put it under `setup` in `.github/mulligan.yml`.',
        { output: '$ npm ci\nnpm error The lockfile does not match package.json.' },
      ),
      model_refused: createEscalatedHistory(
        'model_refused',
        'The model declined this work (category: cyber). If the request is benign, can you say more about its purpose?',
      ),
      service_error: createEscalatedHistory(
        'service_error',
        'The Anthropic API kept failing. Try again when it has recovered.',
        { output: '529 Overloaded' },
      ),
    },
    approved: createHistory(approvedRun, releasedOverrides),
    waiting: createHistory(waitingRun),
    accepted: createHistory(waitingRun, {
      ...releasedOverrides,
      acceptedBy: 'maintainer',
      acceptedEvidence: decorate('Imported the March export in Tokyo.'),
      acceptedTree: 'tree',
    }),
    stale: createHistory(approvedRun, { ...releasedOverrides, foreignHead: createCommitId(5) }),
    conflicting: createHistory(
      createRun('approved', {
        attempts: [createTestAttempt(1, { verdict: approvedVerdict, conflicts: [decorate('src/parse.js')] })],
      }),
      releasedOverrides,
    ),
    inProgress: createHistory(
      createRun(
        'running',
        {
          phase: 'building',
          attempts: [...createRejectedAttempts(1), createTestAttempt(2, { pushed: false, pullRequestNumber: null })],
          tasks: [tasks[0], { ...tasks[1], status: 'building' }],
        },
        undefined,
        { skippedImages: [{ link: decorate('https://example.com/dates.png'), reason: 'It is not hosted by GitHub.' }] },
      ),
      { state: 'scrapped' },
    ),
    revisionRejected: createRevisionHistory('rejected', { attempts: [createUnpushedAttempt(rejections[0].verdict)] }),
    revisionPending: createRevisionHistory('waiting', { attempts: [createUnpushedAttempt(waitingVerdict)] }),
    ciUnrelated: createRevisionHistory(
      'blocked',
      {
        note: {
          kind: 'ci_unrelated',
          cause: decorate('The runner lost its network during `npm ci`.'),
          fix: decorate('Run the job again.'),
        },
      },
      { failedCiCommit: createCommitId(2) },
    ),
  };
}

/** Renders every report for the last run and the last pull request in `history`. */
export function renderReports(history) {
  const run = history.runs.at(-1);
  const pullRequest = history.pullRequests.at(-1);
  const runEvaluation = pullRequest && findAttemptByPullRequest(history, pullRequest);
  const verdict = runEvaluation?.evaluation.verdict;
  return {
    status: renderStatusComment(history, run),
    outcome: renderOutcomeComment(history, run)?.body,
    description: runEvaluation && renderPullRequestBody(history, pullRequest, runEvaluation),
    review: verdict && renderReview(history, runEvaluation, verdict, { inline: true }),
    check: verdict && renderCheckRun(history, runEvaluation),
  };
}
