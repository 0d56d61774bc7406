import type { BareRepository } from './bare-repository.ts';
import type { CommentAnchor } from './entities.ts';

interface DiffLine {
  text: string;
  LEFT: number | null;
  RIGHT: number | null;
}

/** Maps a path to its hunks. The first line of each hunk is its `@@` header. */
export type Hunks = Map<string, DiffLine[][]>;

/** Deliberately independent of Mulligan's diff parser, so that a bug there cannot also be in the fake. */
export async function readHunks(git: BareRepository, base: string, head: string): Promise<Hunks> {
  const diff = (await git.runGit(['diff', '--find-renames', '--no-prefix', `${base}...${head}`])).toString();
  const hunks: Hunks = new Map();
  for (const file of `\n${diff}`.split('\ndiff --git ')) {
    const [header = '', ...hunkTexts] = file.split(/\n(?=@@ )/);
    const names = Array.from(header.matchAll(/^(?:---|\+\+\+) (.*?)\t?$/gm), ([, name]) => name);
    const path = names.findLast((name) => name !== '/dev/null');
    if (path) hunks.set(path.startsWith('"') ? (JSON.parse(path) as string) : path, hunkTexts.map(parseHunkRows));
  }
  return hunks;
}

function parseHunkRows(hunk: string): DiffLine[] {
  const [, oldStart, newStart] = /^@@ -(\d+)\S* \+(\d+)/.exec(hunk) ?? [];
  let leftLineNumber = Number(oldStart);
  let rightLineNumber = Number(newStart);
  return hunk.split('\n').map((text) => ({
    text,
    LEFT: /^[ -]/.test(text) ? leftLineNumber++ : null,
    RIGHT: /^[ +]/.test(text) ? rightLineNumber++ : null,
  }));
}

/** Returns the hunk's text up to `line`, or null if the range `startLine` to `line` is not within one hunk. */
export function findHunk(
  hunks: Hunks,
  { path, line, side, startLine }: CommentAnchor,
  startSide: CommentAnchor['side'],
): string | null {
  for (const rows of hunks.get(path) ?? []) {
    const endIndex = rows.findIndex((row) => row[side] === line);
    if (endIndex < 0) continue;
    if (startLine !== null && !rows.slice(0, endIndex).some((row) => row[startSide] === startLine)) return null;
    return rows
      .slice(0, endIndex + 1)
      .map((row) => row.text)
      .join('\n');
  }
  return null;
}
