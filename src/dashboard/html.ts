import { html as honoHtml } from 'hono/html';
import type { HtmlEscapedString } from 'hono/utils/html';

/** Escaped markup. Only the `html` tag creates it; every other value is escaped as text. */
export type Html = HtmlEscapedString;

export type Content = Html | string | number | false | null | undefined | Content[];

const INVISIBLE_CHARACTER =
  // oxlint-disable-next-line no-control-regex -- the pattern exists to match control characters
  /[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060-\u2069\ufeff\u{e0000}-\u{e007f}]/gu;

/** Escapes every string in `values`, and shows control, invisible and bidirectional characters as `‹U+XXXX›`. */
export function html(strings: TemplateStringsArray, ...values: Content[]): Html {
  // `honoHtml` returns a promise only if a value is a promise, which `Content` excludes.
  return honoHtml(strings, ...values.map(revealInvisible)) as Html;
}

function revealInvisible(value: Content): Content {
  if (Array.isArray(value)) return value.map(revealInvisible);
  if (typeof value !== 'string') return value;
  return value
    .replaceAll('\r\n', '\n')
    .replace(
      INVISIBLE_CHARACTER,
      (character) => `‹U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}›`,
    );
}
