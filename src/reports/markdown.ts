import { escapeInlineMarkdown } from '../text/markdown/escape.ts';
import type { OptionalText } from '../text/paragraphs.ts';
import { truncateEnd } from '../text/truncate.ts';

/** `summary` must be trusted text: it is inserted as HTML, where Markdown escaping has no effect. */
export function renderDetails(summary: string, body: OptionalText): string {
  return body ? `<details><summary>${summary}</summary>\n\n${body}\n\n</details>` : '';
}

export function renderNestedItem(item: string, subitems: string[]): string {
  return [item, ...subitems].join('\n  - ');
}

/** Truncates untrusted `text` to `maxBytes`, then escapes it as a single line of Markdown. */
export function formatLine(text: string, maxBytes = 1_000): string {
  return escapeInlineMarkdown(truncateEnd(text, maxBytes));
}

export function formatCount(count: number, noun: string, formatNumber: (count: number) => string = String): string {
  return `${formatNumber(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function formatUsd(usd: number): string {
  return usd > 0 && usd < 0.005 ? 'under $0.01' : `$${usd.toFixed(2)}`;
}

export function abbreviateCommit(commit: string): string {
  return commit.slice(0, 7);
}
