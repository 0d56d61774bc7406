import nock from 'nock';
import { fetchImage } from '../../src/github/api/images.ts';

// nock intercepts every request, so no network connection is made.
const GITHUB_URL = 'https://github.example.test';

beforeAll(() => nock.disableNetConnect());
afterAll(() => nock.restore());

function fetchMockedImage(hex) {
  nock(GITHUB_URL).get('/image').reply(200, Buffer.from(hex, 'hex'));
  return fetchImage(`${GITHUB_URL}/image`, '', new URL(GITHUB_URL));
}

test('accepts an image whose dimensions cannot be read', async () => {
  const jpegWithoutFrameHeader = 'ffd8ffe000104a46494600010100000100010000ffd9';

  expect(await fetchMockedImage(jpegWithoutFrameHeader)).toMatchObject({ kind: 'image', mediaType: 'image/jpeg' });
});

test('skips a GIF that is wider than 8000 pixels', async () => {
  const gif8001By1 = '474946383961411f01000000003b';

  expect(await fetchMockedImage(gif8001By1)).toEqual({ kind: 'skipped', reason: 'It is more than 8000 pixels long.' });
});
