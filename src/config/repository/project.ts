import { DEFAULT_CHECK_TIMEOUT_MINUTES, type ProjectOverrides } from '../../domain/project.ts';
import type { Config } from './schema.ts';

export function toProjectOverrides({ setup, env, checks, tests, docs }: Config): ProjectOverrides {
  return {
    setup: setup === false ? null : setup,
    env,
    checks: Object.fromEntries(Object.entries(checks).map(([name, check]) => [name, toCheckOverride(check)])),
    tests,
    docs,
  };
}

function toCheckOverride(check: Config['checks'][string]): ProjectOverrides['checks'][string] {
  if (check === false) return null;
  if (typeof check === 'string')
    return { run: check, required: true, timeoutMinutes: DEFAULT_CHECK_TIMEOUT_MINUTES, paths: null };
  const { run, required, timeout_minutes: timeoutMinutes, paths = null } = check;
  return { run, required, timeoutMinutes, paths };
}
