export const FILE_HEADER_PREFIX = 'diff --git ';
const HUNK_HEADER_PATTERN = /^@@ -(\d+)(?:,\d+)? \+(\d+)(?:,(\d+))?/;

/** One line of a diff. `text` includes the leading `+`, `-` or space. */
export type DiffLine =
  | { kind: 'file' | 'header' | 'no_newline'; text: string }
  | { kind: 'hunk'; text: string; startLine: number; lineCount: number }
  | { kind: 'added' | 'removed' | 'context'; text: string; line: number };

/** Classifies the lines of a git diff. Line numbers refer to the new file, except on `removed` lines. */
export function* parseUnifiedDiff(diff: string): Generator<DiffLine> {
  let nextLine: { old: number; new: number } | null = null;
  for (const text of diff.split(/\r?\n/)) {
    const hunk = HUNK_HEADER_PATTERN.exec(text);
    if (text.startsWith(FILE_HEADER_PREFIX)) {
      nextLine = null;
      yield { kind: 'file', text };
    } else if (hunk) {
      nextLine = { old: Number(hunk[1]), new: Number(hunk[2]) };
      yield { kind: 'hunk', text, startLine: nextLine.new, lineCount: Number(hunk[3] ?? 1) };
    } else if (!nextLine) yield { kind: 'header', text };
    else if (text.startsWith('+')) yield { kind: 'added', text, line: nextLine.new++ };
    else if (text.startsWith('-')) yield { kind: 'removed', text, line: nextLine.old++ };
    else if (text.startsWith('\\')) yield { kind: 'no_newline', text };
    else if (text.startsWith(' ')) {
      nextLine.old += 1;
      yield { kind: 'context', text, line: nextLine.new++ };
    }
  }
}
