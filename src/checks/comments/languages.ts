import { posix } from 'node:path';
import type { Grammar } from '../../text/syntax/tree-sitter.ts';

export interface Language {
  /** Null if the language has no tree-sitter grammar here. */
  grammar: Grammar | null;
  /** Matches any line on which a comment could begin. */
  commentStart: RegExp;
}

const SLASH_COMMENT_START = /\/[/*]/;
const HASH_COMMENT_START = /#/;
// For languages without a grammar to reject false positives: these do not match a URL, a hex color, `$#` or a shebang.
const STRICT_SLASH_COMMENT_START = /(?:^|\s)\/[/*]/;
const STRICT_HASH_COMMENT_START = /(?:^|\s)#(?:\s|$)|^\s*#[a-z]/i;

const LANGUAGES: Array<[extensions: string, grammar: Grammar | null, commentStart: RegExp]> = [
  ['js jsx cjs mjs', 'javascript', SLASH_COMMENT_START],
  ['ts cts mts', 'typescript', SLASH_COMMENT_START],
  ['tsx', 'tsx', SLASH_COMMENT_START],
  ['py pyi', 'python', HASH_COMMENT_START],
  ['go', 'go', SLASH_COMMENT_START],
  ['rs', 'rust', SLASH_COMMENT_START],
  ['java', 'java', SLASH_COMMENT_START],
  ['c h cc cpp cxx hh hpp hxx', 'cpp', SLASH_COMMENT_START],
  ['cs', 'c-sharp', SLASH_COMMENT_START],
  [
    'kt kts swift scala dart groovy gradle php m mm zig sol proto cu fs css scss less',
    null,
    STRICT_SLASH_COMMENT_START,
  ],
  ['vue svelte astro', null, /(?:^|\s)\/[/*]|<!--/],
  ['rb sh bash zsh pl pm r jl ex exs nim cr ps1 tf nix pyx', null, STRICT_HASH_COMMENT_START],
  ['lua hs elm sql', null, /(?:^|\s)--/],
  ['clj cljs el lisp scm', null, /(?:^|\s);/],
  ['erl hrl', null, /(?:^|\s)%/],
  ['ml mli', null, /\(\*/],
];

/** Returns null if the extension of `path` is not that of a known programming language. */
export function findLanguage(path: string): Language | null {
  const extension = posix.extname(path).slice(1).toLowerCase();
  for (const [extensions, grammar, commentStart] of LANGUAGES) {
    if (extensions.split(' ').includes(extension)) return { grammar, commentStart };
  }
  return null;
}
