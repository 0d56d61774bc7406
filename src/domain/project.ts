import { z } from 'zod';

export const DEFAULT_CHECK_TIMEOUT_MINUTES = 15;

/** A repository command that the host runs to judge a tree. */
export const Check = z.object({
  name: z.string(),
  run: z.string(),
  required: z.boolean(),
  timeoutMinutes: z.number(),
  /** The check runs only if a changed path matches one of these globs. Null means always. */
  paths: z.array(z.string()).nullable(),
});
export type Check = z.infer<typeof Check>;

/** How a repository is set up and checked: what was detected at the base commit, with its overrides applied. */
export const Project = z.object({
  setup: z.string().nullable(),
  env: z.record(z.string(), z.string()),
  checks: z.array(Check),
  /** `run` contains the placeholder `{files}`. If `run` is null, the `test` check runs the test files. */
  tests: z.object({ files: z.array(z.string()), run: z.string().nullable() }),
  docs: z.array(z.string()),
});
export type Project = z.infer<typeof Project>;

/** The configured values that replace detected ones. Runs store this, so the configuration schema is free to change. */
export const ProjectOverrides = Project.pick({ setup: true, env: true, docs: true })
  .partial()
  .extend({
    /** By check name. Null disables the detected check. */
    checks: z.record(z.string(), Check.omit({ name: true }).nullable()),
    tests: Project.shape.tests.partial(),
  });
export type ProjectOverrides = z.infer<typeof ProjectOverrides>;

/** Checks are replaced one by one, so overriding `test` keeps a detected `lint`. Names match case-insensitively. */
export function applyProjectOverrides(detected: Project, overrides: ProjectOverrides): Project {
  const checks = new Map(detected.checks.map((check) => [check.name.toLowerCase(), check]));
  for (const [name, check] of Object.entries(overrides.checks)) {
    const key = name.toLowerCase();
    if (check) checks.set(key, { name: checks.get(key)?.name ?? name, ...check });
    else checks.delete(key);
  }
  return {
    setup: overrides.setup === undefined ? detected.setup : overrides.setup,
    env: { ...detected.env, ...overrides.env },
    checks: [...checks.values()],
    tests: { files: overrides.tests.files ?? detected.tests.files, run: overrides.tests.run ?? detected.tests.run },
    docs: overrides.docs ?? detected.docs,
  };
}
