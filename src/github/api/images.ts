import type { FetchedImage } from '../../commands/repository-client.ts';
import { RequestImage } from '../../domain/request.ts';

/** After base64 encoding, this is just under the Messages API's limit of 5 MB per image. */
const MAX_IMAGE_BYTES = 3_700_000;
const MAX_DIMENSION_PIXELS = 8_000;
const MAX_REDIRECTS = 3;
const TIMEOUT_MS = 20_000;

/**
 * Downloads the image at `link`, using its signed URL in `html` if there is one, as private attachments require.
 * Requests go only to GitHub's hosts and carry no token.
 */
export async function fetchImage(link: string, html: string, githubUrl: URL): Promise<FetchedImage> {
  let imageUrl = findRenderedUrl(link, html) ?? link;
  try {
    for (let redirectCount = 0; redirectCount <= MAX_REDIRECTS; redirectCount++) {
      if (!URL.canParse(imageUrl) || !isGitHubHost(new URL(imageUrl), githubUrl))
        return createSkippedResult('It is not hosted by GitHub.');
      const response = await fetch(imageUrl, { redirect: 'manual', signal: AbortSignal.timeout(TIMEOUT_MS) });
      if (response.ok) return await readImage(response);
      await response.body?.cancel();
      const location = response.headers.get('location');
      if (!location) return createSkippedResult(`GitHub answered ${response.status}.`);
      imageUrl = new URL(location, imageUrl).href;
    }
  } catch {
    return createSkippedResult('The download failed.');
  }
  return createSkippedResult('It redirects too often.');
}

function createSkippedResult(reason: string): FetchedImage {
  return { kind: 'skipped', reason };
}

/** Finds the `<img>` whose signed URL contains the attachment id of `link`, or whose proxied original is `link`. */
function findRenderedUrl(link: string, html: string): string | undefined {
  const attachmentId = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/i.exec(link)?.[0];
  for (const [tag] of html.matchAll(/<img\s[^>]*>/g)) {
    const [sourceUrl, canonicalUrl] = [/\ssrc="([^"]*)"/, /\sdata-canonical-src="([^"]*)"/].map((attributePattern) =>
      attributePattern.exec(tag)?.[1]?.replaceAll('&amp;', '&'),
    );
    if (canonicalUrl === link || (attachmentId && sourceUrl?.includes(attachmentId))) return sourceUrl;
  }
  return undefined;
}

function isGitHubHost(url: URL, githubUrl: URL): boolean {
  if (url.origin === githubUrl.origin) return true;
  return (
    url.protocol === 'https:' &&
    [githubUrl.hostname, 'githubusercontent.com'].some((host) => url.hostname.endsWith(`.${host}`))
  );
}

async function readImage(response: Response): Promise<FetchedImage> {
  const chunks: Uint8Array[] = [];
  let byteCount = 0;
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    byteCount += chunk.length;
    if (byteCount > MAX_IMAGE_BYTES) return createSkippedResult(`It is larger than ${MAX_IMAGE_BYTES / 1e6} MB.`);
    chunks.push(chunk);
  }
  const bytes = Buffer.concat(chunks);
  // File names and Content-Type are often wrong, and the Messages API rejects an incorrect media type.
  const { fileTypeFromBuffer } = await import('file-type');
  const mediaType = RequestImage.shape.mediaType.safeParse((await fileTypeFromBuffer(bytes))?.mime).data;
  if (!mediaType) return createSkippedResult('It is not a PNG, JPEG, GIF or WebP image.');
  // The Messages API rejects the whole request if one image, such as a full-page screenshot, is too large.
  if (((await findMaxDimension(bytes)) ?? 0) > MAX_DIMENSION_PIXELS)
    return createSkippedResult(`It is more than ${MAX_DIMENSION_PIXELS} pixels long.`);
  return { kind: 'image', bytes, mediaType };
}

/** Returns the greater of the image's width and height in pixels, or null if its header cannot be parsed. */
async function findMaxDimension(bytes: Buffer): Promise<number | null> {
  const { imageSize } = await import('image-size');
  try {
    const { width, height } = imageSize(bytes);
    return Math.max(width, height);
  } catch {
    return null;
  }
}
