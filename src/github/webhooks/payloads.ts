import { z } from 'zod';

const Timestamp = z.string().transform((text) => Date.parse(text));
const Label = z.object({ name: z.string() });
const ISSUE_FIELDS = { number: z.number(), title: z.string(), body: z.string().nullish(), updated_at: Timestamp };

/** The fields common to all handled events. */
export const WebhookEvent = z.object({
  action: z.string().optional(),
  installation: z.object({ id: z.number() }),
  sender: z.object({ login: z.string(), type: z.string() }),
  repository: z
    .object({
      id: z.number(),
      name: z.string(),
      owner: z.object({ login: z.string() }),
      clone_url: z.string(),
      default_branch: z.string(),
    })
    .optional(),
});
export type WebhookEvent = z.infer<typeof WebhookEvent>;

export const IssuesEvent = z.object({
  issue: z.object({ ...ISSUE_FIELDS, labels: z.array(Label).optional() }),
  label: Label.optional(),
});

export const CommentEvent = z.object({
  issue: z.object({ ...ISSUE_FIELDS, pull_request: z.object({}).optional() }),
  comment: z.object({ id: z.number(), body: z.string(), created_at: Timestamp }),
});

export const PullRequestEvent = z.object({ pull_request: z.object(ISSUE_FIELDS) });

export const ReviewEvent = PullRequestEvent.extend({
  review: z.object({ id: z.number(), state: z.string(), body: z.string().nullish(), submitted_at: Timestamp }),
});

const CheckFields = z.object({
  head_sha: z.string(),
  conclusion: z.string().nullish(),
  app: z.object({ id: z.number() }).nullish(),
});

export const CheckRunEvent = z.object({
  check_run: CheckFields,
  requested_action: z.object({ identifier: z.string() }).nullish(),
});

export const CheckSuiteEvent = z.object({ check_suite: CheckFields });

export const StatusEvent = z.object({ sha: z.string(), state: z.string() });

export const RemovalEvent = z.object({ repositories_removed: z.array(z.object({ id: z.number() })).optional() });
