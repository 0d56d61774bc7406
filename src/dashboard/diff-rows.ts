import { FILE_HEADER_PREFIX, parseUnifiedDiff } from '../git/unified-diff.ts';

export interface FileRow {
  kind: 'file';
  path: string;
  /** Such as `new`, `binary` or `renamed from a.js`. */
  notes: string[];
  added: number;
  removed: number;
}

export interface LineRow {
  kind: 'hunk' | 'added' | 'removed' | 'context';
  file: FileRow;
  text: string;
  /** The line number: in the old file for a removed line, otherwise in the new file. */
  line: number | null;
}

export type DiffRow = FileRow | LineRow;

/** Parses `patch` into a flat list of rows, so that a page can start at any index. `patch` may be truncated. */
export function parseDiffRows(patch: string): DiffRow[] {
  const rows: DiffRow[] = [];
  let file: FileRow | undefined;
  for (const diffLine of parseUnifiedDiff(patch)) {
    const { kind, text } = diffLine;
    if (kind === 'file') {
      file = { kind, path: parsePath(text.slice(FILE_HEADER_PREFIX.length)), notes: [], added: 0, removed: 0 };
      rows.push(file);
    } else if (kind === 'header') {
      if (file) applyFileHeader(file, text);
    } else if (file) {
      if (kind === 'added' || kind === 'removed') file[kind] += 1;
      const line = 'line' in diffLine ? diffLine.line : null;
      rows.push({ kind: kind === 'no_newline' ? 'context' : kind, file, text, line });
    }
  }
  return rows;
}

/** Takes the second half of `a/x b/x`, since `x` may contain spaces. For a rename, `rename to` overrides it. */
function parsePath(pathPair: string): string {
  return unquotePath(pathPair.slice(Math.ceil(pathPair.length / 2))).slice('b/'.length);
}

/** Undoes git's quoting of `"` and `\` in `name`. Control characters stay escaped. */
function unquotePath(name: string): string {
  return name.startsWith('"') ? name.slice(1, -1).replace(/\\(["\\])/g, '$1') : name;
}

function applyFileHeader(file: FileRow, header: string): void {
  const [, key, value = ''] =
    /^(new file|deleted file|new mode|rename from|rename to|GIT binary) (.*)/s.exec(header) ?? [];
  if (key === 'rename to') file.path = unquotePath(value);
  else if (key === 'rename from') file.notes.push(`renamed from ${unquotePath(value)}`);
  else if (key === 'new file') file.notes.push(value === 'mode 120000' ? 'new symlink' : 'new');
  else if (key === 'deleted file') file.notes.push('deleted');
  else if (key === 'new mode') file.notes.push(`mode ${value}`);
  else if (key === 'GIT binary') file.notes.push('binary');
}
