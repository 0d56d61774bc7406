import { listFindings } from '../../../src/domain/verdict/verdict.ts';
import { createAnswerReply, createBashReply, deferReply, delayReply } from '../../../src/fakes/anthropic/script.ts';
import { renderArtifacts } from '../../../src/reports/artifacts.ts';
import {
  APPROVING_SCRIPT,
  CORRECT_ON_RETRY_SCRIPT,
  CORRECT_SOURCE,
  createCartTurns,
  createFinding,
  createPlannerReply,
  createReviewerReply,
  createTask,
  INCORRECT_SOURCE,
} from '../../support/cart.ts';
import { createCaseSuite } from '../../support/judged-cases.ts';
import { QUANTITY_TEST, SHOP_PROJECT, SUITE_CONFIG } from '../../support/shop-project.ts';

const deferredReview = deferReply(createReviewerReply());
const createNote = (overrides) => createFinding({ severity: 'note', repro: null, ...overrides });

const defineCase = createCaseSuite();

test(
  "runs the verifier concurrently with the reviewer, isolated from the reviewer's file changes",
  defineCase(
    {
      script: {
        reviewer: () => [createBashReply('echo "throw 1" >src/cart.js'), deferredReview.turn],
        verifier: (thread) => [
          delayReply(deferredReview.requested, createBashReply('cat src/cart.js')),
          () => {
            deferredReview.release();
            return APPROVING_SCRIPT.verifier(thread)[0];
          },
        ],
      },
    },
    ({ listPrompts, readiness }) => expect([listPrompts('verifier')[1], readiness]).toEqual([CORRECT_SOURCE, 'PASS']),
  ),
);

test(
  'uses the request as the only criterion when there is no planner',
  defineCase(
    { config: `${SUITE_CONFIG}directives:\n  build: { stages: [verifier] }\n` },
    ({ verdict, listPrompts }) => {
      expect(listPrompts('planner')).toEqual([]);
      expect(verdict.criteria).toMatchObject([
        { text: expect.stringContaining('total() ignores quantities'), status: 'satisfied' },
      ]);
    },
  ),
);

test(
  'skips the arbiter when a repro fails as predicted, and reruns the repro on the next attempt',
  defineCase({ script: CORRECT_ON_RETRY_SCRIPT, retries: 1 }, ({ run, listPrompts, readiness }) => {
    expect(listFindings(run.progress.attempts[0].verdict!, 'blockers')).toMatchObject([{ output: 'total is 5' }]);
    expect(listPrompts('arbiter')).toEqual([]);
    expect(listPrompts('reviewer')[1]).toMatch(/No longer fails.*quantity is 0/);
    expect(readiness).toBe('PASS');
  }),
);

test(
  'skips the arbiter for a blocked criterion of a rejected change, and passes its evidence to the next builder',
  defineCase(
    {
      retries: 1,
      script: {
        ...CORRECT_ON_RETRY_SCRIPT,
        verifier: (thread) =>
          thread.prompt.includes('qty || 1')
            ? [createAnswerReply({ criteria: [{ id: 'AC1', status: 'blocked', evidence: 'None at 5 came to 5.' }] })]
            : APPROVING_SCRIPT.verifier(thread),
      },
    },
    ({ run, listPrompts, readiness }) => {
      expect(listFindings(run.progress.attempts[0].verdict!, 'manual')).toMatchObject([
        { what: expect.stringMatching(/^AC1 is not met: \w/), proof: expect.stringContaining('rejected already') },
      ]);
      expect(listPrompts('arbiter')).toEqual([]);
      expect(listPrompts('builder').filter((text) => text.includes('None at 5 came to 5.'))).toHaveLength(1);
      expect(readiness).toBe('PASS');
    },
  ),
);

test(
  'shows the reviewer an earlier repro that still fails, and warns if the reviewer approves',
  defineCase(
    {
      retries: 1,
      script: {
        builder: ({ prompt }) =>
          createCartTurns(INCORRECT_SOURCE + (prompt.includes('<lessons>') ? 'exports.again = 1;\n' : '')),
        reviewer: ({ prompt }) => [createReviewerReply(prompt.includes('exports.again') ? [] : [createFinding()])],
      },
    },
    ({ listPrompts, readiness, listFindingTexts }) => {
      expect(listPrompts('reviewer')[1]).toMatch(/STILL FAILS.*quantity is 0/);
      expect([readiness, ...listFindingTexts('warnings')]).toEqual([
        'WARN',
        expect.stringMatching(/still fails: .*quantity is 0/),
      ]);
    },
  ),
);

test(
  "sends a finding to the arbiter, with the reason, when its repro needs the reviewer's temporary file",
  defineCase(
    {
      script: {
        reviewer: () => [
          createBashReply('echo "echo total is 5; exit 1" >scratch.sh'),
          createReviewerReply([createFinding({ repro: { script: 'bash scratch.sh', fails_with: 'total is 5' } })]),
        ],
      },
    },
    ({ listPrompts, readiness }) => {
      expect(listPrompts('arbiter')).toEqual([
        expect.stringMatching(/<claim>[^]*quantity is 0[^]*Its repro needs a command that is missing/),
      ]);
      expect(readiness).toBe('WAITING');
    },
  ),
);

test(
  'requests one correction for a quote that is not in the file, and takes the line number from a valid quote',
  defineCase(
    {
      change: { 'src/cart.js': `'use strict';\n\n${CORRECT_SOURCE}` },
      script: {
        reviewer: () => [
          createReviewerReply([createNote({ quote: 'item.count' })]),
          createReviewerReply([
            createNote({ path: '/sandbox/repo/src/cart.js', line: 40, quote: 'item.qty??1' }),
            createNote({ quote: 'item.amount' }),
          ]),
        ],
      },
    },
    ({ listPrompts, verdict, repo }) => {
      expect(listPrompts('reviewer').slice(1)).toEqual([expect.stringContaining('src/cart.js: "item.count"')]);
      expect(listFindings(verdict, 'notes').map(({ line, quote }) => [line, quote])).toEqual([
        [3, 'item.qty??1'],
        [undefined, undefined],
      ]);
      expect(repo.getPullRequest(2).reviews).toMatchObject([{ comments: [{ path: 'src/cart.js', line: 3 }] }]);
    },
  ),
);

test(
  'calls at most five arbiters for unproved blockers, and reports every finding',
  defineCase(
    {
      script: {
        reviewer: () => [
          createReviewerReply(
            Array.from({ length: 8 }, (_, index) => createFinding({ what: `Finding ${index}.`, repro: null })),
          ),
        ],
      },
    },
    ({ listPrompts, listFindingTexts }) =>
      expect([listPrompts('arbiter').length, listFindingTexts('manual').length]).toEqual([5, 8]),
  ),
);

test(
  '`build-readiness.md` lists the decision, the remaining work and the evidence in that order',
  defineCase(
    {
      change: {
        'src/cart.js': INCORRECT_SOURCE,
        'test/cart.test.js': SHOP_PROJECT['test/cart.test.js'] + QUANTITY_TEST,
      },
      config: `${SUITE_CONFIG}  lint: { run: '! grep -o "qty || 1" src/cart.js', required: false }\n`,
      script: {
        planner: () => [
          createPlannerReply({
            criteria: [
              { id: 'AC1', text: 'Three items at 5 come to 15.' },
              { id: 'AC2', text: 'The till shows the new total.' },
            ],
            tasks: [
              createTask('T1', { acceptance_refs: ['AC1', 'AC2'] }),
              createTask('T2', { type: 'docs', target: 'site/index.html' }),
            ],
          }),
        ],
        reviewer: () => [
          createReviewerReply([
            createFinding(),
            createNote({ what: 'The parameter was renamed for no reason.', why: '', expected: '' }),
          ]),
        ],
        verifier: () => [
          createAnswerReply({
            criteria: [
              { id: 'AC1', status: 'satisfied', evidence: 'total() gave 15 for three at 5.' },
              { id: 'AC2', status: 'manual', evidence: 'Ring up three items and read the display.' },
            ],
          }),
        ],
      },
    },
    ({ run }) => {
      const report = renderArtifacts(run)['build-readiness.md'];
      const expectedPatterns = [
        /FAIL/,
        /quantity is 0 is charged for[^]*total is 5/,
        /Ring up three items/,
        /T2/,
        /`lint` check fails/,
        /`node scripts\/test.js` passed/,
        /Test integrity: \*\*PASS\*\*\. The new tests fail without the change/,
        /AC1, satisfied: .* total\(\) gave 15/,
        /renamed for no reason/,
      ];
      expect(report).toMatch(new RegExp(expectedPatterns.map(({ source }) => source).join('[^]*')));
    },
  ),
);
