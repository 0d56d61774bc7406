import { z } from 'zod';

export const Repository = z.object({
  /** Unchanged when the repository is renamed. */
  id: z.string(),
  owner: z.string(),
  name: z.string(),
  installationId: z.string(),
  cloneUrl: z.string(),
  defaultBranch: z.string(),
});
export type Repository = z.infer<typeof Repository>;

/** The target of a run: an issue, a user's pull request, or a task passed to `mulligan run`. */
export const Subject = z.object({
  repository: Repository,
  kind: z.enum(['issue', 'pull_request', 'task']),
  number: z.number(),
});
export type Subject = z.infer<typeof Subject>;

export function getSubjectKey(subject: { repository: { id: string }; number: number }): string {
  return `${subject.repository.id}#${subject.number}`;
}
