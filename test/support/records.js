// Run fixtures for the dashboard's tests and benchmark. This file has no imports, so it works with src/ and dist/.
// `decorate` is applied to every untrusted string: text from a person, a repository or a model.

const OBJECT_ID = '3f2a9c1d5e7b4a6f8091c2d3e4f5a6b7c8d9e0f1';
const identity = (text) => text;

export function createPatch(files) {
  return Object.entries(files)
    .map(
      ([path, lines]) =>
        `diff --git a/${path} b/${path}\n--- a/${path}\n+++ b/${path}\n@@ -1 +1 @@\n${lines.join('\n')}\n`,
    )
    .join('');
}

export function createFinding(overrides = {}, decorate = identity) {
  return {
    what: decorate('An item with a quantity of 0 is charged once.'),
    why: decorate('A quantity of 0 is taken for a missing one.'),
    expected: decorate('It adds nothing to `total()`.'),
    path: decorate('src/cart.js'),
    line: 2,
    quote: decorate('item.qty || 1'),
    repro: { script: decorate('node repro.js'), fails_with: decorate('total: 500') },
    proof: decorate('Mulligan ran the repro, and it failed as predicted.'),
    output: decorate('total: 500'),
    ...overrides,
  };
}

export function createVerdict(readiness, findings = {}, decorate = identity) {
  const blockers = readiness === 'FAIL' ? [createFinding({}, decorate)] : [];
  const reviewerEnvelope = {
    layer: 'reviewer',
    blockers,
    warnings: [],
    manual: [],
    notes: [],
    evidence: [decorate('Read 2 files.')],
  };
  return {
    tree: OBJECT_ID,
    readiness,
    summary: decorate(readiness === 'FAIL' ? 'Quantities count, except for 0.' : 'It does what was asked.'),
    envelopes: [{ ...reviewerEnvelope, ...findings }],
    checks: [
      {
        name: decorate('test'),
        run: decorate('npm test'),
        required: true,
        outcome: 'passed',
        seconds: 4,
        output: decorate('\u001b[32m12 passing\u001b[0m'),
        baseOutput: decorate('11 passing'),
      },
    ],
    criteria: [
      {
        id: decorate('AC1'),
        text: decorate('Three at 500 come to 1500.'),
        status: 'satisfied',
        evidence: decorate('A test shows it.'),
      },
    ],
  };
}

/** Returns `callCount` tool calls with their results, followed by a final answer. */
export function createTurns(callCount, decorate = identity, output = '12 passing') {
  const createReply = (stop, ...content) => ({
    kind: 'reply',
    stop,
    refusal: null,
    tokens: 900,
    contextTokens: 900,
    content,
    usd: 0.01,
    ms: 2_000,
  });
  const toolCalls = [
    { name: 'bash', input: { command: decorate('npm test') } },
    {
      name: 'str_replace_based_edit_tool',
      input: {
        command: 'str_replace',
        path: decorate('src/cart.js'),
        old_str: decorate('qty || 1'),
        new_str: decorate('qty ?? 1'),
      },
    },
    { name: decorate('install'), input: { [decorate('packages')]: [decorate('left-pad')] } },
  ];
  const exchanges = Array.from({ length: callCount }, (_, index) => [
    createReply(
      'tool_use',
      { type: 'thinking', thinking: decorate('Zero is falsy.'), signature: 'c2lnbmF0dXJl' },
      { type: 'text', text: decorate(`Step ${index + 1}.`) },
      { type: 'tool_use', id: `call${index}`, ...toolCalls[index % toolCalls.length] },
    ),
    {
      kind: 'results',
      content: [{ type: 'tool_result', tool_use_id: `call${index}`, content: decorate(output) }],
      usd: 0,
      ms: 40,
    },
  ]);
  const answer = { title: decorate('Count quantities'), findings: [{ what: decorate('Nothing.') }], escalation: null };
  return [...exchanges.flat(), createReply('end_turn', { type: 'text', text: JSON.stringify(answer) })];
}

function createSpec({ title = 'total() ignores quantities', job = 'build' }, decorate) {
  const jobs = {
    build: { kind: 'build', branchPrefix: 'mulligan/1', firstAttempt: 1, guidance: decorate('Mind the zero.') },
    revise: {
      kind: 'revise',
      pullRequestNumber: 2,
      instruction: decorate('Rename it.'),
      comments: [],
      failedCiCommit: null,
    },
    review: { kind: 'review', pullRequestNumber: 2 },
  };
  const comments = [
    {
      id: '1',
      author: decorate('maintainer'),
      hasWriteAccess: true,
      createdAt: 0,
      text: decorate('Seen in the basket too.'),
    },
  ];
  return {
    job: jobs[job],
    startedBy: decorate('maintainer'),
    requestedAt: 0,
    request: {
      title: decorate(title),
      body: decorate('Three items at 500 should come to 1500.'),
      comments,
      images: [],
      skippedImages: [],
    },
    projectOverrides: { checks: {}, tests: {} },
    directiveSelection: { name: null, parameters: {} },
    directive: {
      name: decorate('build'),
      label: 'build',
      instructions: '',
      stages: ['planner'],
      tier: 'deep',
      maxRetries: 2,
      limits: { usd: 10, minutes: 60, threads: 40, turns: 100, tokens: 1e6 },
      paths: null,
      base: null,
      signoff: false,
      holdCi: true,
    },
    author: { name: 'mulligan', email: 'mulligan@example.com' },
    lessons: [],
    feedback: null,
    reproducedFindings: [],
  };
}

let lastIssueNumber = 0;

/**
 * Stores a run as a worker would. `verdicts` has a readiness, a `Verdict` or null for each attempt, and
 * `pullRequest` overrides the fields of the last pull request.
 */
export async function storeRun(store, options = {}, decorate = identity) {
  const { repository = 'cart', status = 'approved', verdicts = ['PASS'], usd = 0, turns, reason } = options;
  const number = options.number ?? (lastIssueNumber += 20);
  const id = `run-${number}`;
  const subject = {
    kind: 'issue',
    number,
    repository: {
      id: repository,
      owner: decorate('example'),
      name: options.name ?? repository,
      installationId: '1',
      cloneUrl: options.cloneUrl ?? `https://github.example.com/example/${repository}.git`,
      defaultBranch: 'main',
    },
  };
  await store.runs.create(id, subject, createSpec(options, decorate));
  if (options.createdAt !== undefined)
    await store.database.updateTable('runs').set({ createdAt: options.createdAt }).where('id', '=', id).execute();
  if (status === 'queued') return { id, number };

  const claim = await store.runs.claim(id);
  const patch =
    options.patch ??
    createPatch({ [decorate('src/cart.js')]: [`-${decorate('sum + price')}`, `+${decorate('sum + price * qty')}`] });
  const blobId = await store.blobs.put(`${repository}#${number}`, Buffer.from(patch));
  const lesson = { cause: decorate('0 is falsy.'), fix: decorate('Default only when absent.') };
  const feedback = { reasoning: decorate('Except for 0.'), findings: [{ what: decorate('Zero is charged.') }] };
  const threadId = turns ? `builder-${number}` : null;
  const attempts = verdicts.map((verdictOrReadiness, index) => {
    const verdict =
      typeof verdictOrReadiness === 'string' ? createVerdict(verdictOrReadiness, {}, decorate) : verdictOrReadiness;
    return {
      number: index + 1,
      branch: decorate(`mulligan/${number}-attempt-${index + 1}`),
      parent: OBJECT_ID,
      commits: [{ patchId: blobId, tree: OBJECT_ID, message: decorate('Count quantities'), committedAt: 0 }],
      title: decorate('Count quantities'),
      summary: decorate('Each price is multiplied by its quantity.'),
      threadId,
      plan: null,
      tasks: [],
      priorFeedback: index > 0 ? { feedback, lessons: [lesson] } : { feedback: null, lessons: [] },
      pushed: true,
      pullRequestNumber: number + index + 1,
      verdict,
      judgedCommit: OBJECT_ID,
      conflicts: index > 0 ? [decorate('README.md')] : [],
      diffPreview: null,
      feedback: null,
      lesson: verdict?.readiness === 'FAIL' ? lesson : null,
    };
  });
  for (const attempt of attempts) {
    await store.pullRequests.add({
      repositoryId: repository,
      number: attempt.pullRequestNumber,
      subjectKind: 'issue',
      subjectNumber: number,
      runId: id,
      branch: attempt.branch,
      base: 'main',
      commit: OBJECT_ID,
      acceptedTree: OBJECT_ID,
      ...(attempt === attempts.at(-1)
        ? { state: status === 'approved' ? 'released' : 'draft', ...options.pullRequest }
        : { state: 'scrapped' }),
    });
  }
  if (turns) {
    const setup = {
      tier: 'deep',
      model: decorate('a-model'),
      effort: 'high',
      system: decorate('You are the builder'),
      tools: [],
      schema: {},
      prompt: decorate('Build it.'),
      images: [],
    };
    await store.threads.create(claim, { id: threadId, step: decorate('attempt 1: build'), role: 'builder', setup });
    for (const [position, turn] of turns.entries())
      await store.threads.appendTurn(claim, '1', { threadId, position }, turn);
  }
  if (usd > 0) await store.threads.addCost(id, '1', usd);

  const task = {
    id: decorate('T1'),
    title: decorate('Count quantities'),
    type: 'code',
    complexity: 'simple',
    target: decorate('src/cart.js'),
    acceptance_refs: [],
    dependencies: [],
  };
  const progress = {
    phase: options.phase ?? 'releasing',
    base: { branch: decorate('main'), commit: OBJECT_ID },
    plan: {
      design: decorate('Multiply in total().'),
      criteria: [{ id: decorate('AC1'), text: decorate('Three at 500 come to 1500.') }],
      tasks: [task],
    },
    tasks: [{ id: task.id, status: 'done' }],
    ...(options.job === 'review' ? { attempts: [], review: attempts[0] } : { attempts, review: null }),
    lessons: attempts.flatMap((attempt) => attempt.lesson ?? []),
    escalation: reason
      ? { reason, question: decorate('Should a quantity of 0 be allowed?'), output: decorate('exit 1') }
      : null,
    note: options.note ?? null,
  };
  if (status === 'running') {
    await store.runs.saveProgress(claim, progress);
  } else {
    await store.runs.end(claim, status, progress);
    await store.runs.markSynced(id);
  }
  return { id, number, threadId, claim, progress };
}
