import { PassThrough } from 'node:stream';
import fc from 'fast-check';
import { FrameReader } from '../../src/sandbox/runtime/frame-reader.ts';

test('reads the same frames for any chunk size', async () => {
  const body = fc.string({ unit: fc.constantFrom('a', '<', 'E', 'N', '\n', 'F') });
  const property = fc.asyncProperty(fc.array(body), fc.integer({ min: 1, max: 12 }), async (bodies, chunkSize) => {
    const stream = new PassThrough({ objectMode: true });
    const reader = new FrameReader(stream, '<END>');
    const bytes = Buffer.from(bodies.map((text) => `${text}<END>F007`).join(''));
    for (let offset = 0; offset < bytes.length; offset += chunkSize)
      stream.write(bytes.subarray(offset, offset + chunkSize));
    stream.end();
    for (const expected of bodies) {
      let text = '';
      expect(await reader.readFrame((chunk) => (text += chunk.toString()))).toEqual({
        isShellExit: false,
        exitCode: 7,
      });
      expect(text).toBe(expected);
    }
    expect(await reader.readFrame(() => {})).toBeNull();
  });
  await fc.assert(property, { seed: 1 });
});
