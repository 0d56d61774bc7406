import { redactSecrets } from '../../src/text/redact.ts';

const createPemBoundary = (boundary) => `-----${boundary} RSA PRIVATE ` + 'KEY-----';
const pemBody = 'MIIE'.repeat(16);

test.each([
  `gh${'p'}_${'a'.repeat(36)}`,
  `gh${'s'}_123_${'eyJa-b_c.'.repeat(50)}x`,
  `github_${'pat'}_${'A1_'.repeat(27)}`,
  `sk-${'ant'}-api03-${'a-'.repeat(40)}`,
  `${createPemBoundary('BEGIN')}\n${pemBody}\nab==\n${createPemBoundary('END')}`,
  `${createPemBoundary('BEGIN')}\\n${pemBody}\\n${createPemBoundary('END')}`,
  `${createPemBoundary('BEGIN')}\n${pemBody}\n${pemBody}`,
])('masks secret %#', (secret) => {
  expect(redactSecrets(`Bad key ${secret}. Try again.`)).toBe('Bad key [redacted]. Try again.');
});

test('masks passwords in URLs and authorization headers', () => {
  expect(redactSecrets('postgres://app:' + 'p@ss:w@db/x')).toBe('postgres://app:[redacted]@db/x');
  expect(redactSecrets(`Authorization: Basic ${'eC1h'.repeat(9)}`)).toBe('Authorization: Basic [redacted]');
});

test('does not change a log without secrets', () => {
  const log = 'GET http://localhost:3000/@scope/a ssh://git@example.com:22/a ghs_short';
  expect(redactSecrets(log)).toBe(log);
});
