/** Minimal edits that stop text from triggering mentions, issue closing, CI skips and marker lookups. */

const ZERO_WIDTH_SPACE = '\u200b';
const CLOSING_KEYWORD =
  /(?<![a-z\d])(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?=[\s:*_~\\<([>]*(?:(?:[a-z\d][\w.-]{0,99}\/[\w.-]{1,100})?\\?#\d|gh\\?-\d|(?:https?:\/\/|www\.)\S{1,300}?\/(?:issues|pull)\/\d))/gi;
const SKIP_CI = /\[(\s*(?:(?:skip|no)[\s_-]*(?:ci|actions)|(?:ci|actions)[\s_-]*skip)\s*)\]/gi;

/** Inserts a zero-width space after `@`. An email address is not a mention and is left unchanged. */
export function neutralizeMentions(text: string): string {
  return text.replace(/(?<![a-z\d])@(?=[\w\\*~])/gi, `@${ZERO_WIDTH_SPACE}`);
}

/** Inserts "issue" after the keyword: GitHub closes an issue only if the reference follows it directly. */
export function neutralizeClosingKeywords(text: string): string {
  return text.replace(CLOSING_KEYWORD, '$& issue');
}

export function neutralizeSkipCi(text: string): string {
  return text.replace(SKIP_CI, '($1)').replace(/(skip)-(checks)(?=\s*:)/gi, '$1 $2');
}

/** Mulligan finds its comments by searching their source for markers, so markers are broken even in code. */
export function neutralizeMarkers(text: string): string {
  return text.replace(/<!--(?=\s*mulligan)/gi, `<!--${ZERO_WIDTH_SPACE}`);
}
