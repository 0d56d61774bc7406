import { fromMarkdown } from 'mdast-util-from-markdown';
import { visit } from 'unist-util-visit';
import type { ServerState } from '../state.ts';

const IMAGE_TTL_MS = 300_000;

const escapeHtml = (text: string): string =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;').replaceAll('"', '&quot;');

/** Renders images as GitHub does, and all other content as unformatted text. */
export function renderBodyHtml(state: ServerState, markdown: string | null): string {
  const parts: string[] = [];
  visit(fromMarkdown(markdown ?? ''), (node) => {
    if (node.type === 'image') parts.push(renderImageHtml(state, node.url, node.alt ?? ''));
    else if (node.type === 'html') {
      const tags = node.value.replaceAll(/<!--.*?-->/gs, '').matchAll(/<img\b[^<>]*\bsrc="([^"]*)"/g);
      for (const [, url = ''] of tags) parts.push(renderImageHtml(state, url, ''));
    } else if ('value' in node) parts.push(escapeHtml(node.value));
  });
  return `<p dir="auto">${parts.join(' ')}</p>`;
}

/** An attachment gets a signed URL. Any other image gets a Camo proxy URL, which the fake does not serve. */
function renderImageHtml(state: ServerState, url: string, alt: string): string {
  const id = url.replace(`${state.url}/user-attachments/assets/`, '');
  const extension = state.attachments.get(id)?.contentType.split('/')[1];
  const src = extension
    ? state.createSignedUrl(`/private-user-images/1-${id}.${extension}`, IMAGE_TTL_MS)
    : `${state.url}/camo/${Buffer.from(url).toString('hex')}`;
  const canonicalAttribute = extension ? '' : ` data-canonical-src="${escapeHtml(url)}"`;
  return `<a target="_blank" href="${src}"><img src="${src}" alt="${escapeHtml(alt)}"${canonicalAttribute}></a>`;
}
