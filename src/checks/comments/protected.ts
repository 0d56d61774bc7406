import { COMMENT_TYPES, type Grammar, type SyntaxNode } from '../../text/syntax/tree-sitter.ts';

const DOC_COMMENT = /^(?:\/\*[*!]|\/\/[/!]|#[:!])/;
const LICENSE = /copyright|\bSPDX-|\blicen[sc]ed? (?:under|to|that)\b|\blicen[sc]e:|all rights reserved|©|\(c\) \d/i;
const LICENSE_IN_HEADER = /licen[sc]e|\bauthors?\b|public domain/i;

/** Tool directives that take effect at any position in a comment. */
const DIRECTIVE_ANYWHERE = [
  /\b(?:eslint|oxlint|tslint|stylelint|jshint|biome|deno-lint|deno-fmt|dprint|prettier|cspell|swiftlint)[-:](?:dis|en|ign)/i,
  /\b(?:istanbul|[cv]8|node:coverage) (?:ignore|disable|enable)\b/,
  /\b(?:noqa|nosec|nolint\w*|nosonar|nosemgrep|nopmd|noinspection|lcov_excl\w+|gcovr_excl\w+)\b/i,
  /\bfall(?:s|ing)?[ -]?thr(?:ough|u)\b|\bno (?:default|break)\b/i,
  /\b(?:SAFETY|INVARIANT):|\bDO NOT EDIT\b|\bIWYU\b|\$NON-NLS|\$Flow[A-Z]|-\*-|\\u[\da-fA-F]{4}/,
  /[@#]__[A-Z_]+__|\bwebpack[A-Z]\w+:|\bsource(?:Mapping)?URL=|\b(?:gitleaks:allow|codeql\[|lgtm ?\[)/,
  /#\s*(?:type|pragma|pylint|pyright|mypy|ruff|flake8|fmt|isort|yapf|pytype|ty|cython|distutils|doctest):/,
];

/** Tool directives that take effect only at the start of a comment line. */
const DIRECTIVE_AT_START = [
  /^(?:@|\+\w|#?(?:end)?region\b|~|<(?:reference|amd-|auto-generated|editor-fold))/,
  /^(?:eslint|jshint|jslint|globals?|exported|pragma|pyre-\w+|clang-(?:format|tidy)|cppcheck-suppress|ReSharper)\b/,
  /^(?:Safety|Output|Unordered output|output|Deprecated|CHECKSTYLE|spotless|vim?|language|[Tt]ranslators|TRANSLATORS)[:=]/,
  /^(?:(?:file)?(?:en)?coding[:=]|want ["`]|%%|[a-z][\w-]*:[a-z][\w-]*(?:\s|$)|[a-z][\w-]*-(?:ignore|disable|enable)\b)/,
];
// Tags that give the language of the next string (for editors) or the name of an argument (for linters).
const INLINE_TAG = /^\/\*\s*(?:html|css|sql|graphql|gql|glsl|\w+\s*=)\s*\*\/$/i;
const GO_DIRECTIVE = /^\/\/(?:line|export|extern|sys\w*) /;

/** True if `comment` is documentation, a license or a tool directive. `isHeader` means that no code precedes it. */
export function isProtectedText(comment: string, isHeader: boolean): boolean {
  const lines = comment.split('\n').map((line) => line.trim());
  const startsWithDirective = (line: string): boolean => {
    const content = line.replace(/^(?:\/\/|\/?\*|#)\s*/, '');
    return (
      DOC_COMMENT.test(line) || GO_DIRECTIVE.test(line) || DIRECTIVE_AT_START.some((pattern) => pattern.test(content))
    );
  };
  return (
    lines.some(startsWithDirective) ||
    [LICENSE, INLINE_TAG, ...DIRECTIVE_ANYWHERE].some((pattern) => pattern.test(comment)) ||
    (isHeader && LICENSE_IN_HEADER.test(comment))
  );
}

/** A comment in an otherwise empty block marks it as intentionally empty, which linters require. */
export function containsOnlyComments(parent: SyntaxNode): boolean {
  return parent.namedChildren.every((child) => child === null || COMMENT_TYPES.includes(child.type));
}

/** Go has no doc comment syntax: any comment adjacent to a declaration outside a function is documentation. */
export function isGoDocumentation(grammar: Grammar, comment: SyntaxNode, isAdjacentToCode: boolean): boolean {
  if (grammar !== 'go' || !isAdjacentToCode) return false;
  let ancestor = comment.parent;
  while (ancestor !== null && ancestor.type !== 'block') ancestor = ancestor.parent;
  return ancestor === null;
}
