import { z } from 'zod';
import type { Change } from '../../domain/change.ts';
import { AGENT_REASONS } from '../../domain/run/escalation.ts';
import type { Plan } from '../../domain/run/plan.ts';
import type { Lesson } from '../../domain/verdict/feedback.ts';
import type { Finding } from '../../domain/verdict/verdict.ts';
import { joinParagraphs } from '../../text/paragraphs.ts';
import type { AgentSpec } from '../agent-spec.ts';
import {
  type PromptContext,
  renderDiff,
  renderFinding,
  renderLessonsSection,
  renderOutput,
  renderPlanSections,
  renderPromptContext,
  renderSection,
  REVIEW_SANDBOX_PROMPT,
  UNTRUSTED_INPUT_PROMPT,
} from './prompt-sections.ts';

export const DiagnoserAnswer = z.object({
  cause: z.string(),
  fix: z.string(),
  next: z.enum(['retry', 'replan', 'escalate']),
  escalation: z.object({ reason: z.enum([...AGENT_REASONS, 'repeated_failure']), question: z.string() }).nullable(),
});
export type DiagnoserAnswer = z.infer<typeof DiagnoserAnswer>;

const SYSTEM_PROMPT = `You are the diagnoser of a change that failed. ${REVIEW_SANDBOX_PROMPT} ${UNTRUSTED_INPUT_PROMPT}

cause: the root cause, not the symptom, in a sentence or two. fix: what a builder should do differently, in a short paragraph; try it first if that is cheap, and name any trap. Write both as impersonal prose that stands without the diff: names, paths, values and short expressions are fine, but code blocks and lines of the diff are cut out.
escalation: null, or one self-contained question that a maintainer can answer in a comment, with the options if there are any.`;

const MAX_FINDINGS = 20;

const REJECTION_PROMPT = `The change will be thrown away, and a fresh builder will start from the base with the request, any plan, the rejection and your cause and fix. Choose next:
retry: the fix is enough.
replan: the plan itself led to the fault, or needs narrower tasks or more context.
escalate: another build cannot help. Set escalation: the request is ambiguous, or information or a capability is missing.`;

const REPEATED_CAUSE_PROMPT = 'Escalate too if one of the lessons has this same root cause (repeated_failure).';

const LAST_ATTEMPT_PROMPT =
  'No retry is left, so whatever you choose, set escalation to the question whose answer would most help a later attempt.';

const CI_FAILURE_PROMPT = `The repository's own CI failed on this change. Choose next, and leave escalation null:
retry: the change caused it. A builder will add a commit on top, following your fix.
escalate: it is flaky, or unrelated to the change. fix is then what the maintainer should do.`;

export type DiagnosedFailure =
  | { kind: 'rejection'; blockers: Finding[]; lessons: Lesson[]; isLastAttempt: boolean }
  | { kind: 'ci'; jobs: Array<{ name: string; log: string }> };

export interface DiagnoserInput {
  promptContext: PromptContext;
  plan: Plan | null;
  change: Change;
  failure: DiagnosedFailure;
}

export function createDiagnoserSpec({
  promptContext,
  plan,
  change,
  failure,
}: DiagnoserInput): AgentSpec<DiagnoserAnswer> {
  const diff = renderDiff(change);
  return {
    role: 'diagnoser',
    tier: 'general',
    effort: 'medium',
    tools: ['bash'],
    system: SYSTEM_PROMPT,
    prompt: joinParagraphs(
      renderPromptContext(promptContext),
      renderPlanSections(plan),
      diff.section,
      renderFailureSections(failure),
    ),
    files: diff.files,
    answerSchema: DiagnoserAnswer,
  };
}

function renderFailureSections(failure: DiagnosedFailure): string {
  if (failure.kind === 'ci') {
    return joinParagraphs(
      ...failure.jobs.map(({ name, log }) => renderSection('ci', `${name}\n${log}`)),
      CI_FAILURE_PROMPT,
    );
  }
  const blockers = failure.blockers
    .slice(0, MAX_FINDINGS)
    .map((blocker) => joinParagraphs(renderFinding(blocker), blocker.output && renderOutput(blocker.output)));
  return joinParagraphs(
    renderSection('rejection', joinParagraphs(...blockers)),
    failure.lessons.length > 0 && 'The builder had these lessons from earlier attempts:',
    renderLessonsSection(failure.lessons),
    REJECTION_PROMPT,
    failure.lessons.length > 0 && REPEATED_CAUSE_PROMPT,
    failure.isLastAttempt && LAST_ATTEMPT_PROMPT,
  );
}
