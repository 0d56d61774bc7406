import { openEnvironment } from '../../src/workflow/environment.ts';
import { createRepository } from '../support/repository.ts';
import { claimRun, createSpec, createSubject, openServices } from './fixture.ts';

test('returns the files in `reportPaths`, names the unreadable ones, and replays the result', async () => {
  const repository = await createRepository({ 'docs/a.txt': 'a\n' });
  const { services, store } = await openServices();
  await store.runs.create('run', createSubject({ cloneUrl: repository.path }), createSpec());
  const runCommand = async () => {
    const base = { branch: 'main', commit: repository.head };
    const environment = await openEnvironment(await claimRun(services, 'run'), base);
    return environment.runCommand(environment.baseTree, {
      run: 'date +%s%N > report.xml; exit 3',
      timeoutMinutes: 1,
      reportPaths: ['report.xml', 'missing.xml', 'docs'],
    });
  };

  const execution = await runCommand();

  expect(execution.exitCode).toBe(3);
  expect(execution.reportFiles).toEqual([
    { path: 'report.xml', text: expect.stringMatching(/^\d+\n$/) },
    { path: 'missing.xml', error: expect.stringContaining('missing.xml') },
    { path: 'docs', error: 'docs is a directory.' },
  ]);
  expect(await runCommand()).toEqual(execution);
});
