import { z } from 'zod';
import { Subject } from '../subject.ts';
import { SlashCommand } from './slash-command.ts';

export const Intent = z.discriminatedUnion('kind', [
  ...SlashCommand.options,
  /** `fromOpenedEvent` is true for a label in an `issues.opened` event. GitHub may also send `labeled` for it. */
  z.object({ kind: z.literal('label'), label: z.string(), fromOpenedEvent: z.boolean() }),
  z.object({ kind: z.literal('unlabel'), label: z.string() }),
  z.object({ kind: z.literal('changes_requested'), text: z.string() }),
  /** A review of a Mulligan pull request with no command in its body. Its inline comments may contain one. */
  z.object({ kind: z.literal('commented') }),
  z.object({ kind: z.literal('ready') }),
  z.object({ kind: z.literal('rerun') }),
  z.object({ kind: z.literal('closed') }),
  /** A Mulligan pull request was pushed to or reopened. */
  z.object({ kind: z.literal('changed') }),
  z.object({ kind: z.literal('ci_failed'), commit: z.string() }),
  /** The App was uninstalled, or the issue deleted or transferred. */
  z.object({ kind: z.literal('removed') }),
]);
export type Intent = z.infer<typeof Intent>;

const PASSIVE_INTENTS = new Set<Intent['kind']>(['unlabel', 'closed', 'changed', 'commented', 'ci_failed', 'removed']);

/** True if the intent is a notification, not a request. It is relevant only to a subject that has had a run. */
export function isPassive({ kind }: Intent): boolean {
  return PASSIVE_INTENTS.has(kind);
}

/** An intent from a user or from GitHub, with its sender and target. */
export const Command = z.object({
  id: z.string(),
  issuedAt: z.number(),
  subject: Subject,
  /** The issue or pull request that the command was issued on: the subject or a Mulligan pull request. */
  issueNumber: z.number(),
  sender: z.object({ login: z.string(), bot: z.boolean() }),
  intent: Intent,
  /** The comment or review that contained the command. */
  source: z.object({ kind: z.enum(['comment', 'review']), id: z.number() }).nullable(),
  /** The commit whose check run was clicked. */
  checkRunCommit: z.string().nullable(),
  /** The subject's title and body when the command was issued. Null unless it was issued on the subject. */
  subjectText: z.object({ title: z.string(), body: z.string() }).nullable(),
});
export type Command = z.infer<typeof Command>;

/** A previously applied command, and whether its sender was authorized to issue it. */
export interface PastCommand {
  intent: Intent;
  issuedAt: number;
  authorized: boolean;
}

export const JobKind = z.enum(['build', 'retry', 'revise', 'review']);
export type JobKind = z.infer<typeof JobKind>;

/** The decisions that change state. Starting a `retry` job first stops the active run. */
export const CommandAction = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('start'), job: JobKind }),
  z.object({ kind: z.literal('stop') }),
  z.object({ kind: z.literal('accept') }),
]);
export type CommandAction = z.infer<typeof CommandAction>;

/** The forge writes that are pending after a command has been applied. */
export const CommandResponse = z.object({
  react: z.boolean(),
  reply: z.string().nullable(),
  /** The ids of the runs whose comments and check runs must be updated. */
  sync: z.array(z.string()),
});
export type CommandResponse = z.infer<typeof CommandResponse>;
