import { SettingError } from '../config/environment/setting-error.ts';
import { resolveDirective } from '../config/repository/directives.ts';
import { toProjectOverrides } from '../config/repository/project.ts';
import type { Config } from '../config/repository/schema.ts';
import { parseParameters } from '../domain/command/slash-command.ts';
import { isRequestTooLarge, MAX_REQUEST_BYTES, type Request } from '../domain/request.ts';
import type { RunSpec } from '../domain/run/spec.ts';

export interface DirectiveOptions {
  directive?: string;
  param?: string[];
  maxRetries?: string;
}

/** The task and the directive given on the command line. */
export type LocalRequest = Pick<RunSpec, 'request' | 'directiveSelection'>;

export function parseLocalRequest(task: string, { directive, param = [], maxRetries }: DirectiveOptions): LocalRequest {
  const parsed = parseParameters(maxRetries === undefined ? param : [...param, `max_retries=${maxRetries}`]);
  if (parsed.kind === 'malformed') throw new SettingError(parsed.problem);
  if ('base' in parsed.parameters)
    throw new SettingError('`mulligan run` builds on HEAD. Check that branch out instead of giving base=.');
  return { request: parseTask(task), directiveSelection: { name: directive ?? null, parameters: parsed.parameters } };
}

function parseTask(task: string): Request {
  const [title = '', ...bodyLines] = task.trim().split(/\r?\n/);
  const request = { title, body: bodyLines.join('\n').trim(), comments: [], images: [], skippedImages: [] };
  if (title === '') throw new SettingError('The task is empty. Say what to build: mulligan run "Fix the ..."');
  if (isRequestTooLarge(request))
    throw new SettingError(`The task is longer than ${MAX_REQUEST_BYTES / 1000} KB. Shorten it.`);
  return request;
}

export function createLocalRunSpec(
  runId: string,
  { request, directiveSelection }: LocalRequest,
  config: Config,
  spendLimit: { usd: number },
): Omit<RunSpec, 'author'> {
  const resolution = resolveDirective(config, directiveSelection, spendLimit, {
    formatCommand: (name, words) => [`--directive ${name}`, ...words].join(' --param '),
  });
  if (resolution.kind === 'invalid') throw new SettingError(resolution.problem);
  const words = request.title.toLowerCase().match(/[a-z0-9]{1,20}/g) ?? [];
  const branchPrefix = `mulligan/${[...words.slice(0, 4), runId.slice(0, 6)].join('-')}`;
  return {
    job: { kind: 'build', branchPrefix, firstAttempt: 1, guidance: '' },
    startedBy: 'local',
    requestedAt: Date.now(),
    request,
    projectOverrides: toProjectOverrides(config),
    directiveSelection,
    directive: { ...resolution.directive, base: null, holdCi: false },
    lessons: [],
    feedback: null,
    reproducedFindings: [],
  };
}
