import type { Change, FileChange } from '../change.ts';

export interface Secret {
  path: string;
  line: number;
  /** The name of the matching rule, never the secret's text. */
  rule: string;
}

/** GitHub's variable-length installation token. The preset matches only the older, fixed-length format. */
const INSTALLATION_TOKEN = /ghs_\d+_ey[\w.-]{36,}/g;

/** Scans the added lines of `change` with secretlint's recommended preset, which is loaded on first use. */
export async function findAddedSecrets(change: Change): Promise<Secret[]> {
  const files = change.files.filter(({ added }) => added.length > 0);
  const secrets: Secret[][] = [];
  for (const ruleFileName of new Set(files.map(getRuleFileName))) {
    const matchingFiles = files.filter((file) => getRuleFileName(file) === ruleFileName);
    secrets.push(await scanFiles(ruleFileName, matchingFiles));
  }
  return secrets.flat();
}

/** secretlint selects some rules by file name. Files that get the same rules are scanned in one call. */
function getRuleFileName({ path }: FileChange): string {
  if (path.endsWith('.npmrc')) return '.npmrc';
  return /package(?:-lock)?\.json$/.test(path) ? 'package.json' : 'change';
}

async function scanFiles(filePath: string, files: FileChange[]): Promise<Secret[]> {
  const [{ lintSource }, { rules }, { secretLintProfiler }] = await Promise.all([
    import('@secretlint/core'),
    import('@secretlint/secretlint-rule-preset-recommend'),
    import('@secretlint/profiler'),
  ]);
  // The profiler has no off switch, and retains about 60 performance marks per call until the process exits.
  secretLintProfiler.mark = () => {};
  const lines = files.flatMap(({ path, added }) => added.map((line) => ({ path, ...line })));
  const content = lines.map(({ text }) => text).join('\n');
  // Without the filter-comments rule, a `secretlint-disable` comment cannot suppress a match.
  const enabledRules = rules.filter(({ meta }) => !meta.id.endsWith('filter-comments'));
  const { messages } = await lintSource({
    source: { filePath, content, contentType: 'text' },
    options: { noPhysicFilePath: true, config: { rules: enabledRules.map((rule) => ({ id: rule.meta.id, rule })) } },
  });

  const matches = [
    ...messages.map(({ range, ruleId }) => ({ offset: range[0], rule: ruleId.replace(/^.*-rule-/, '') })),
    ...Array.from(content.matchAll(INSTALLATION_TOKEN), ({ index }) => ({ offset: index, rule: 'github' })),
  ].sort((a, b) => b.offset - a.offset);
  let lineEndOffset = 0;
  return lines.flatMap(({ path, line, text }) => {
    lineEndOffset += text.length + 1;
    let rule: string | undefined;
    while ((matches.at(-1)?.offset ?? Infinity) < lineEndOffset) rule = matches.pop()?.rule;
    return rule === undefined ? [] : [{ path, line, rule }];
  });
}
