import { createSeededRandom, runCrashScenario } from '../../support/crash/scenario.ts';

const SEED = Number(process.env.SEED ?? 1);
const CRASH_COUNT = 5;

test(`reaches the baseline state after SIGKILL at ${CRASH_COUNT} crash points with injected API failures (SEED=${SEED})`, async () => {
  const baseline = await runCrashScenario();
  expect(baseline.finalState).toMatchObject({
    status: 'approved',
    repository: { subjects: [{ state: 'open' }, { state: 'closed' }, { state: 'open', draft: false }] },
  });

  const random = createSeededRandom(SEED);
  const segmentLength = baseline.points.length / CRASH_COUNT;
  const killPoints = Array.from(
    { length: CRASH_COUNT },
    (_, index) => baseline.points[Math.floor((index + random()) * segmentLength)],
  );
  const crashed = await runCrashScenario({ killPoints, failureSeed: SEED });

  expect(crashed.points).toEqual(expect.arrayContaining(killPoints));
  expect(crashed.finalState).toEqual(baseline.finalState);
}, 300_000);
