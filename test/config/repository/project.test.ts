import { toProjectOverrides } from '../../../src/config/repository/project.ts';
import { applyProjectOverrides } from '../../../src/domain/project.ts';
import { parseValidConfig } from './sample.ts';

const createCheck = (name, run = `make ${name}`) => ({ name, run, required: true, timeoutMinutes: 15, paths: null });
const detectedProject = {
  setup: 'make deps',
  env: { CI: '1' },
  checks: [createCheck('format'), createCheck('lint'), createCheck('test')],
  tests: { files: ['test/**'], run: 'runner {files}' },
  docs: ['**/*.md'],
};

test('keeps the detected project when the configuration is empty', () => {
  expect(applyProjectOverrides(detectedProject, toProjectOverrides(parseValidConfig('')))).toEqual(detectedProject);
});

test('replaces only the detected values whose keys are configured', () => {
  const config = parseValidConfig(`
setup: false
env: { TZ: UTC }
checks: { format: false, Test: just test, e2e: { run: just e2e, required: false, paths: [src/] } }
tests: { files: [spec/] }
docs: []`);
  expect(applyProjectOverrides(detectedProject, toProjectOverrides(config))).toEqual({
    setup: null,
    env: { CI: '1', TZ: 'UTC' },
    checks: [
      createCheck('lint'),
      createCheck('test', 'just test'),
      { ...createCheck('e2e', 'just e2e'), required: false, paths: ['src/'] },
    ],
    tests: { files: ['spec/'], run: 'runner {files}' },
    docs: [],
  });
});
