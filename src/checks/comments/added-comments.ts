import type { Change, FileChange } from '../../domain/change.ts';
import { findComments, type SourceComment } from './find.ts';
import { findLanguage } from './languages.ts';

export interface AddedComment extends SourceComment {
  /** `c1`, `c2`, ... in diff order. */
  id: string;
  path: string;
}

/** Reads the file at `path` after the change, preserving its BOM and line endings. */
export type ReadText = (path: string) => Promise<string | null>;

const COMMENT_STARTS = /\/\/|\/\*|#/g;
const MAX_COMMENT_STARTS_PER_LINE = 20;

/**
 * Lists the removable comments that `change` added. `skipped` has the source files that may contain new comments but
 * have no grammar or do not parse.
 */
export async function listAddedComments(
  change: Change,
  readText: ReadText,
): Promise<{ comments: AddedComment[]; skipped: string[] }> {
  const comments: AddedComment[] = [];
  const skipped: string[] = [];
  const existingLines = listRemovedCommentLines(change);
  for (const file of change.files) {
    const fileComments = await findCommentsOnAddedLines(file, readText);
    if (fileComments === null) skipped.push(file.path);
    for (const comment of fileComments ?? []) {
      const existedBefore = comment.text.split('\n').some((line) => existingLines.has(normalizeCommentLine(line)));
      if (!existedBefore) comments.push({ id: `c${comments.length + 1}`, path: file.path, ...comment });
    }
  }
  return { comments, skipped };
}

async function findCommentsOnAddedLines(file: FileChange, readText: ReadText): Promise<SourceComment[] | null> {
  const language = findLanguage(file.path);
  if (language === null || file.kind !== 'file' || file.binary) return [];
  if (!file.added.some(({ text }) => language.commentStart.test(text))) return [];
  if (language.grammar === null) return null;
  const text = await readText(file.path);
  if (text === null) return null;
  return findComments(language.grammar, text, new Set(file.added.map(({ line }) => line)));
}

/** Normalized text of every possible comment on a removed line. A comment that matches one was moved, not added. */
function listRemovedCommentLines(change: Change): Set<string> {
  const commentLines = new Set<string>();
  for (const line of change.files.flatMap(({ removed }) => removed)) {
    const starts = [...line.matchAll(COMMENT_STARTS)].slice(0, MAX_COMMENT_STARTS_PER_LINE);
    for (const start of [0, ...starts.map(({ index }) => index)])
      commentLines.add(normalizeCommentLine(line.slice(start)));
  }
  commentLines.delete('');
  return commentLines;
}

/** Strips comment markers from `line` and collapses its whitespace. */
function normalizeCommentLine(line: string): string {
  const [content = ''] = line.split('*/', 1);
  return content
    .replace(/^[\s/*#]+/, '')
    .replaceAll(/\s+/g, ' ')
    .trim();
}
