import { hashCode } from '../../text/syntax/tree-sitter.ts';
import type { AddedComment, ReadText } from './added-comments.ts';
import { findLanguage } from './languages.ts';

/** Marks a removed comment. Files that already contain U+FFFD (invalid UTF-8) are skipped, so it is unambiguous. */
const REMOVAL_MARKER = '\uFFFD';
const BOM = '\uFEFF';

/** Removes the comments with `ids` and returns the edited files. Skips a file if its syntax tree would change. */
export async function removeComments(
  comments: AddedComment[],
  ids: string[],
  readText: ReadText,
): Promise<Array<{ path: string; text: string }>> {
  const selectedIds = new Set(ids);
  const selectedComments = comments.filter(({ id }) => selectedIds.has(id));
  const edits = [];
  for (const path of new Set(selectedComments.map((comment) => comment.path))) {
    const fileComments = selectedComments.filter((comment) => comment.path === path);
    const text = await removeCommentsFromFile(path, fileComments, readText);
    if (text !== null) edits.push({ path, text });
  }
  return edits;
}

async function removeCommentsFromFile(
  path: string,
  comments: AddedComment[],
  readText: ReadText,
): Promise<string | null> {
  const grammar = findLanguage(path)?.grammar;
  const originalText = await readText(path);
  if (!grammar || originalText === null || originalText.includes(REMOVAL_MARKER)) return null;
  if (comments.some(({ start, end, text }) => originalText.slice(start, end) !== text)) return null;

  const bom = originalText.startsWith(BOM) ? BOM : '';
  const updatedText = bom + collapseRemovals(markRemovals(originalText, comments).slice(bom.length));
  const digest = await hashCode(grammar, originalText);
  return digest !== null && digest === (await hashCode(grammar, updatedText)) ? updatedText : null;
}

function markRemovals(text: string, comments: AddedComment[]): string {
  let markedText = '';
  let position = 0;
  for (const { start, end } of comments.toSorted((a, b) => a.start - b.start)) {
    markedText += text.slice(position, start) + REMOVAL_MARKER;
    position = end;
  }
  return markedText + text.slice(position);
}

/** Deletes lines that held only comments. Of the blank lines before and after one, keeps the longer run. */
function collapseRemovals(markedText: string): string {
  const parts: string[] = [];
  let precedingBlankCount = Infinity;
  let blankCountToDrop = 0;
  for (const originalLine of markedText.split(/(?<=\n)/)) {
    const line = originalLine.includes(REMOVAL_MARKER) ? collapseLine(originalLine) : originalLine;
    const isBlank = line.trim() === '';
    if (isBlank && line !== originalLine) {
      blankCountToDrop = precedingBlankCount;
    } else if (isBlank && blankCountToDrop > 0) {
      blankCountToDrop -= 1;
    } else {
      parts.push(line);
      precedingBlankCount = isBlank && parts.length > 1 ? precedingBlankCount + 1 : Number(isBlank);
      blankCountToDrop = 0;
    }
  }
  // If the removed comment ended the file, drop the blank lines before it too.
  parts.length = Math.max(0, parts.length - blankCountToDrop);
  return parts.join('');
}

function collapseLine(line: string): string {
  const lineEnding = /\r?\n$/.exec(line)?.[0] ?? '';
  const fragments = line.slice(0, line.length - lineEnding.length).split(REMOVAL_MARKER);
  return fragments.reduce(joinCodeFragments) + lineEnding;
}

function joinCodeFragments(left: string, right: string): string {
  const code = right.trimStart();
  if (left.trim() === '') return left + code;
  if (code === '' || /^[,;)\]]/.test(code) || /[([]$/.test(left)) return left.trimEnd() + code;
  return `${left.trimEnd()} ${code}`;
}
