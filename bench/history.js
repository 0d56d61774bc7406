import { storeRun } from '../test/support/records.js';

const DAY_MS = 86_400_000;
const BATCH_SIZE = 500;

/** Pairs of a percentage of the synthetic runs and their `storeRun` options. */
const RUN_PATTERNS = [
  [44, { pullRequest: { state: 'merged' } }],
  [8, {}],
  [16, { verdicts: ['FAIL', 'PASS'], pullRequest: { state: 'merged' } }],
  [5, { verdicts: ['FAIL', 'FAIL', 'PASS'], pullRequest: { state: 'merged' } }],
  [7, { status: 'waiting', verdicts: ['WAITING'] }],
  [5, { status: 'rejected', verdicts: ['FAIL', 'FAIL', 'FAIL'], reason: 'attempts_exhausted' }],
  [1, { status: 'rejected', verdicts: ['FAIL', 'FAIL'], reason: 'repeated_failure', pullRequest: { state: 'merged' } }],
  [7, { status: 'blocked', verdicts: [], reason: 'missing_information' }],
  [3, { status: 'blocked', verdicts: [], reason: 'ambiguous' }],
  [1, { status: 'error', verdicts: [], reason: 'service_error' }],
  [3, { status: 'cancelled', verdicts: [null] }],
];

/** Stores `runs` runs spread over the last `days` days: 90% in the repository `cart`, the rest in nine others. */
export async function storeHistory(store, { runs, days }) {
  const { database } = store;
  const templates = [];
  for (const [percentage, spec] of RUN_PATTERNS) {
    const { id } = await storeRun(store, spec);
    const run = await database.selectFrom('runs').selectAll().where('id', '=', id).executeTakeFirst();
    const pullRequests = await database.selectFrom('pullRequests').selectAll().where('runId', '=', id).execute();
    templates.push(...Array(percentage).fill({ run, pullRequests }));
  }
  await database.deleteFrom('runs').execute();
  await database.deleteFrom('pullRequests').execute();

  let seed = 1;
  const nextRandom = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
  const now = Date.now();
  function createRows(index) {
    const { run, pullRequests } = templates[Math.floor(nextRandom() * templates.length)];
    const repositoryId = index % 10 > 0 ? 'cart' : `service-${(index / 10) % 9}`;
    const subjectNumber = 1_000_000 + index * 4;
    const shiftNumber = (number) => number && number - run.subjectNumber + subjectNumber;
    const id = `${Math.floor(nextRandom() * 2 ** 31).toString(16)}-${index}`;
    const createdAt = now - Math.floor(((runs - index) / runs) ** 1.2 * days * DAY_MS);
    const costUsd = (0.2 + run.attempts) * (0.5 + nextRandom());
    const subjectFields = { repositoryId, subjectNumber };
    return {
      run: {
        ...run,
        ...subjectFields,
        id,
        subjectKey: `${repositoryId}#${subjectNumber}`,
        repositoryName: `example/${repositoryId}`,
        title: `${run.title}, case ${index}`,
        pullRequestNumber: shiftNumber(run.pullRequestNumber),
        costUsd,
        createdAt,
        endedAt: createdAt + costUsd * 300_000,
      },
      pullRequests: pullRequests.map((pullRequest) => ({
        ...pullRequest,
        ...subjectFields,
        runId: id,
        number: shiftNumber(pullRequest.number),
      })),
    };
  }

  for (let batchStart = 0; batchStart < runs; batchStart += BATCH_SIZE) {
    const rows = Array.from({ length: Math.min(BATCH_SIZE, runs - batchStart) }, (_, index) =>
      createRows(batchStart + index),
    );
    await database
      .insertInto('runs')
      .values(rows.map(({ run }) => run))
      .execute();
    await database
      .insertInto('pullRequests')
      .values(rows.flatMap(({ pullRequests }) => pullRequests))
      .execute();
  }
}
