import { z } from 'zod';
import { Author } from '../change.ts';
import { ProjectOverrides } from '../project.ts';
import { Request } from '../request.ts';
import { Feedback, Lesson } from '../verdict/feedback.ts';
import { Finding } from '../verdict/verdict.ts';
import { Directive, DirectiveSelection } from './directive.ts';

/** An inline review comment, with the diff hunk that it is attached to. */
export const InlineComment = z.object({ path: z.string(), hunk: z.string(), text: z.string() });
export type InlineComment = z.infer<typeof InlineComment>;

export const BuildJob = z.object({
  kind: z.literal('build'),
  branchPrefix: z.string(),
  firstAttempt: z.number(),
  guidance: z.string(),
});
export type BuildJob = z.infer<typeof BuildJob>;

export const ReviseJob = z.object({
  kind: z.literal('revise'),
  pullRequestNumber: z.number(),
  instruction: z.string(),
  comments: z.array(InlineComment),
  /** Set if the run was started by a CI failure on this commit. */
  failedCiCommit: z.string().nullable(),
});
export type ReviseJob = z.infer<typeof ReviseJob>;

export const ReviewJob = z.object({ kind: z.literal('review'), pullRequestNumber: z.number() });
export type ReviewJob = z.infer<typeof ReviewJob>;

/** The inputs of a run, which are fixed when it is created. */
export const RunSpec = z.object({
  job: z.discriminatedUnion('kind', [BuildJob, ReviseJob, ReviewJob]),
  startedBy: z.string(),
  /** The time of the command, by the forge's clock. */
  requestedAt: z.number(),
  request: Request,
  projectOverrides: ProjectOverrides,
  /** Kept unresolved, so that `/retry` can resolve it against the current configuration. */
  directiveSelection: DirectiveSelection,
  directive: Directive,
  author: Author,
  // The remaining fields come from the subject's earlier runs.
  lessons: z.array(Lesson),
  feedback: Feedback.nullable(),
  reproducedFindings: z.array(Finding),
});
export type RunSpec = z.infer<typeof RunSpec>;

export function formatAttemptBranch(branchPrefix: string, attemptNumber: number | '*'): string {
  return `${branchPrefix}-attempt-${attemptNumber}`;
}
