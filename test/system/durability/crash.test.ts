import { runCrashScenario } from '../../support/crash/scenario.ts';

/** Each scenario is killed at every twelfth crash point. A much smaller interval would hit the run's crash limit. */
const SCENARIO_COUNT = 12;

let baseline;

beforeAll(async () => {
  baseline = await runCrashScenario();
});

test('reaches crash points for checkpoints, turns and every kind of write in the baseline scenario', () => {
  expect(baseline.finalState.status).toBe('approved');
  expect(baseline.points).toEqual(
    expect.arrayContaining([
      'before checkpoint attempt 1: build',
      'after turn 1 of attempt 2: build',
      'after pulls/create mulligan/1-attempt-1',
      'before pulls/create-review 2',
      'after git/push refs/heads/mulligan/1-attempt-1 deleted',
      'after git/push refs/heads/mulligan/1-attempt-2 moved',
      'before final status update',
    ]),
  );
});

test.each([0, 3, 6, 9])(
  'reaches the baseline state without repeating a stored model call after SIGKILL at each crash point (shards from %i)',
  async (firstShard) => {
    const scenarios = [firstShard, firstShard + 1, firstShard + 2].map(async (shard) => {
      const killPoints = baseline.points.filter((_, index) => index % SCENARIO_COUNT === shard);
      return { killPoints, ...(await runCrashScenario({ killPoints, failureSeed: shard % 2 ? shard : undefined })) };
    });

    for (const { killPoints, points, restartCount, finalState } of await Promise.all(scenarios)) {
      expect({ killPoints, ...finalState }).toEqual({ killPoints, ...baseline.finalState });
      expect(killPoints.filter((point) => !points.includes(point))).toEqual([]);
      expect(restartCount).toBe(killPoints.length);
    }
  },
  900_000,
);
