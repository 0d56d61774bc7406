import type { Change, FileChange } from '../domain/change.ts';
import { type DiffLine, parseUnifiedDiff } from './unified-diff.ts';

const STATUS_BY_LETTER: Record<string, FileChange['status']> = { A: 'added', D: 'deleted', R: 'renamed' };
const KIND_BY_MODE: Record<string, FileChange['kind']> = { '120000': 'symlink', '160000': 'submodule' };
const RAW_RECORD_PATTERN = /:(\d+) (\d+) \S+ \S+ (?:R\d+\0([^\0]+)|([A-Z]))\0([^\0]+)\0/gy;

/** Parses `git diff-tree -z --raw --patch`. Paths come from the raw records, where git never quotes them. */
export function parseChange(output: string): Change {
  const sections: FileChange[] = [];
  let recordsEnd = 0;
  for (const match of output.matchAll(RAW_RECORD_PATTERN)) {
    const [record, oldMode = '', newMode = '', oldPath, statusLetter = 'R', path = ''] = match;
    const file: FileChange = {
      status: STATUS_BY_LETTER[statusLetter] ?? 'modified',
      path,
      oldPath: oldPath ?? path,
      kind: KIND_BY_MODE[statusLetter === 'D' ? oldMode : newMode] ?? 'file',
      binary: false,
      added: [],
      removed: [],
      hunks: [],
    };
    sections.push(file);
    // Git prints a type change (status T) as two patch sections: a deletion and an addition.
    if (statusLetter === 'T') sections.push(file);
    recordsEnd += record.length;
  }
  const diff = output.slice(recordsEnd + 1);
  let sectionIndex = -1;
  for (const diffLine of parseUnifiedDiff(diff)) {
    if (diffLine.kind === 'file') sectionIndex += 1;
    const file = sections[sectionIndex];
    if (file !== undefined) applyDiffLine(file, diffLine);
  }
  return { files: [...new Set(sections)], diff };
}

function applyDiffLine(file: FileChange, diffLine: DiffLine): void {
  const { kind, text } = diffLine;
  if (kind === 'header') file.binary ||= text.startsWith('Binary files ');
  else if (kind === 'removed') file.removed.push(text.slice(1));
  else if (kind === 'added') {
    // Git's own binary detection reads only the first 8,000 bytes of a file.
    file.binary ||= text.includes('\0');
    file.added.push({ line: diffLine.line, text: text.slice(1) });
  } else if (kind === 'hunk' && diffLine.lineCount > 0) {
    file.hunks.push({ from: diffLine.startLine, to: diffLine.startLine + diffLine.lineCount - 1 });
  }
}
