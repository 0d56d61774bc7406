import { COMMENT_TYPES, type Grammar, type SyntaxNode, withSyntaxTree } from '../../text/syntax/tree-sitter.ts';
import { containsOnlyComments, isGoDocumentation, isProtectedText } from './protected.ts';

export interface SourceComment {
  line: number;
  text: string;
  /** The code on the comment's line, or else the next two non-blank lines. */
  code: string;
  /** Offsets into the file's text, such that `slice(start, end)` is the comment. */
  start: number;
  end: number;
}

/** One block comment, or a run of consecutive line comments. */
interface CommentGroup {
  first: SyntaxNode;
  last: SyntaxNode;
}

const MAX_CODE_LENGTH = 240;

/** Finds the unprotected comments that lie entirely on `lineNumbers`. Returns null if `text` does not parse. */
export function findComments(
  grammar: Grammar,
  text: string,
  lineNumbers: ReadonlySet<number>,
): Promise<SourceComment[] | null> {
  return withSyntaxTree(grammar, text, (root) => {
    const lines = text.split('\n');
    const codeStart = root.children.find((child) => child && !COMMENT_TYPES.includes(child.type))?.startIndex ?? 0;
    const commentOnlyByNodeId = new Map<number, boolean>();
    const hasCommentOnlyParent = ({ parent }: SyntaxNode): boolean => {
      if (parent === null) return true;
      const isCommentOnly = commentOnlyByNodeId.get(parent.id) ?? containsOnlyComments(parent);
      commentOnlyByNodeId.set(parent.id, isCommentOnly);
      return isCommentOnly;
    };

    return groupComments(root, text).flatMap(({ first, last }) => {
      const start = first.startIndex;
      const comment = text.slice(start, last.endIndex).trimEnd();
      const line = first.startPosition.row + 1;
      const commentLines = comment.split('\n');
      if (!commentLines.every((_, offset) => lineNumbers.has(line + offset))) return [];

      const lastLine = line + commentLines.length - 1;
      const textBefore = lines[line - 1]?.slice(0, first.startPosition.column) ?? '';
      const textAfter = lines[lastLine - 1]?.slice(last.endPosition.column) ?? '';
      const hasCodeBefore = textBefore.trim() !== '';
      const hasCodeAfter = last.endPosition.row < lastLine && textAfter.trim() !== '';
      // A newline in a comment between two tokens can terminate a statement, which some grammars do not detect.
      if (hasCodeBefore && hasCodeAfter && lastLine > line) return [];
      const sharesLine = hasCodeBefore || hasCodeAfter;
      const followingLines = lines.slice(lastLine, lastLine + 4).map((text) => text.trim());
      if (
        isProtectedText(comment, start < codeStart) ||
        hasCommentOnlyParent(first) ||
        isGoDocumentation(grammar, first, sharesLine || followingLines[0] !== '')
      ) {
        return [];
      }
      const code = sharesLine
        ? `${textBefore.trim()} ${textAfter.trim()}`
        : followingLines.filter(Boolean).slice(0, 2).join('\n');
      return [{ line, text: comment, code: code.trim().slice(0, MAX_CODE_LENGTH), start, end: start + comment.length }];
    });
  });
}

function groupComments(root: SyntaxNode, text: string): CommentGroup[] {
  const groups: CommentGroup[] = [];
  for (const node of root.descendantsOfType(COMMENT_TYPES)) {
    if (node === null) continue;
    const group = groups.at(-1);
    if (group && continuesGroup(group, node, text)) group.last = node;
    else groups.push({ first: node, last: node });
  }
  return groups;
}

function continuesGroup({ first, last }: CommentGroup, next: SyntaxNode, text: string): boolean {
  const isLineComment = (node: SyntaxNode): boolean => !text.startsWith('/*', node.startIndex);
  const { column } = first.startPosition;
  const followsCode = (): boolean => text.slice(first.startIndex - column, first.startIndex).trim() !== '';
  return (
    isLineComment(last) &&
    isLineComment(next) &&
    next.startPosition.row === last.startPosition.row + 1 &&
    text.slice(last.endIndex, next.startIndex).trim() === '' &&
    (next.startPosition.column === column || !followsCode())
  );
}
