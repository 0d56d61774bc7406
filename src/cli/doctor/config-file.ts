import { isMap, parseDocument } from 'yaml';
import { CONFIG_PATHS } from '../../domain/policy/protected-paths.ts';
import { type Check, DEFAULT_CHECK_TIMEOUT_MINUTES, type Project } from '../../domain/project.ts';
import type { LocalRepository } from '../../local/repository.ts';

/**
 * Returns the YAML of `file`, with its comments, plus the setup command and checks of `project`. A required
 * check in `failedChecks` is made optional, because it would otherwise leave every run waiting for a person.
 */
export function renderWorkingConfig(
  file: LocalRepository['configFile'],
  project: Project,
  failedChecks: Set<Check>,
): string {
  const heading = `# ${file?.path ?? CONFIG_PATHS[0]}\n`;
  const document = parseDocument(file?.text.replace(/^\uFEFF/, '').replace(heading, '') ?? '', { merge: true });
  if (!isMap(document.contents)) Object.assign(document, { contents: document.createNode({}) });
  const configuredChecks = (document.toJS() as { checks?: Record<string, unknown> | null }).checks ?? {};
  if (!document.has('setup')) document.set('setup', project.setup ?? false);
  if (!isMap(document.get('checks'))) document.set('checks', document.createNode(configuredChecks));

  for (const check of project.checks) {
    const key = Object.keys(configuredChecks).find((name) => name.toLowerCase() === check.name.toLowerCase());
    if (check.required && failedChecks.has(check)) {
      const node = document.createNode(toOptionalCheck(check));
      node.commentBefore = ' Fails in the sandbox today. Remove `required: false` once it passes.';
      document.setIn(['checks', key ?? check.name], node);
    } else if (key === undefined) document.setIn(['checks', check.name], check.run);
  }
  return heading + document.toString({ lineWidth: 0 });
}

function toOptionalCheck({ run, timeoutMinutes, paths }: Check): object {
  return {
    run,
    required: false,
    ...(timeoutMinutes !== DEFAULT_CHECK_TIMEOUT_MINUTES && { timeout_minutes: timeoutMinutes }),
    ...(paths && { paths }),
  };
}
