import { FailureExtractor } from '../../src/sandbox/runtime/failure-extractor.ts';

function extractFailure(output, chunkBytes) {
  const bytes = Buffer.from(output);
  const failure = new FailureExtractor();
  for (let offset = 0; offset < bytes.length; offset += chunkBytes)
    failure.write(bytes.subarray(offset, offset + chunkBytes));
  return failure.text;
}

test.each([1, 7, 4096])('extracts the first failure from chunks of %d bytes', (chunkBytes) => {
  const passingOutput = 'ok 1 - does not FAIL\nnot ok 2 - later # TODO\n';
  const failure = '  ✘ adds prices\n  expected 5\nnot ok 4\n';
  expect(extractFailure(passingOutput + failure, chunkBytes)).toBe(failure);
  expect(extractFailure(passingOutput, chunkBytes)).toBe('');
  expect(extractFailure(failure + 'x'.repeat(9000), chunkBytes)).toHaveLength(1500);
});
