import { isCodeBlock, parseBlocks } from './blocks.ts';
import { parseSpans } from './spans.ts';
import { extractVisibleText, normalizeReferenceLabel } from './visible-text.ts';

const IMAGE =
  /<img\s(?:[^<>]*?\s)?src\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s<>]+))|!\[((?:[^[\]]|\[[^[\]]*\])*)\](?:\(\s*(<[^<>\n]*>|(?:[^\s()]|\([^\s()]*\))+)\s*\)|\[([^[\]]*)\])?/gi;
const DEFINITION = /^\[([^[\]\n]+)\]: (<[^<>\n]*>|\S+)$/gm;

/** Returns the distinct URLs of the images that `markdown` renders, in document order. */
export function findImageLinks(markdown: string): string[] {
  if (!/!\[|<img/i.test(markdown)) return [];
  const text = parseBlocks(extractVisibleText(markdown))
    .filter((block) => !isCodeBlock(block))
    .flatMap((block) => parseSpans(`${block.content.join('\n')}\n`))
    .map(({ kind, source }) => {
      if (kind === 'code') return ' ';
      return kind === 'text' ? source.replace(/\\[\\!<[\]]/g, ' ') : source;
    })
    .join('');
  const definitions = new Map(
    Array.from(text.matchAll(DEFINITION), ([, label = '', url]) => [normalizeReferenceLabel(label), url]),
  );

  const urls = Array.from(text.matchAll(IMAGE), ([, doubleQuoted, singleQuoted, unquoted, alt = '', target, label]) => {
    const url =
      doubleQuoted ??
      singleQuoted ??
      unquoted ??
      target ??
      definitions.get(normalizeReferenceLabel(label || alt)) ??
      '';
    return url.replace(/^<|>$/g, '').replaceAll('&amp;', '&').trim();
  });
  return [...new Set(urls.filter(Boolean))];
}
