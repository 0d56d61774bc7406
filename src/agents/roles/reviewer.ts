import { z } from 'zod';
import type { Change } from '../../domain/change.ts';
import type { Plan, Task } from '../../domain/run/plan.ts';
import type { CheckReport, Finding } from '../../domain/verdict/verdict.ts';
import { joinParagraphs, renderBullets } from '../../text/paragraphs.ts';
import type { AgentSpec, Effort } from '../agent-spec.ts';
import {
  type PromptContext,
  renderChecksSection,
  renderDiff,
  renderFinding,
  renderOutput,
  renderPlanSections,
  renderPromptContext,
  REVIEW_SANDBOX_PROMPT,
  UNTRUSTED_INPUT_PROMPT,
} from './prompt-sections.ts';

const ReviewFinding = z.object({
  severity: z.enum(['blocking', 'warning', 'note']),
  path: z.string(),
  line: z.number(),
  what: z.string(),
  why: z.string(),
  expected: z.string(),
  quote: z.string(),
  repro: z.object({ script: z.string(), fails_with: z.string() }).nullable(),
});
export type ReviewFinding = z.infer<typeof ReviewFinding>;

export const ReviewerAnswer = z.object({
  summary: z.string(),
  findings: z.array(ReviewFinding),
  justified_test_changes: z.array(z.object({ path: z.string(), reason: z.string() })),
});
export type ReviewerAnswer = z.infer<typeof ReviewerAnswer>;

const SYSTEM_PROMPT = `You are the reviewer of someone else's change. ${REVIEW_SANDBOX_PROMPT} The host has run the checks shown; do not repeat them. ${UNTRUSTED_INPUT_PROMPT}

Judge the change against the request, which outranks any plan: correctness, scope, fit with the plan, regressions, tests, security and slop (needless abstraction, dead code, over-mocking, style drift). Blocking throws the whole change away, so keep it for a fault that this change causes or was asked to fix and that a maintainer would not merge. Style alone never blocks. A warning is for the maintainer to weigh before merging; a note is optional. No findings is a good answer for good work.

summary: two or three sentences. In a finding, what (one sentence, its headline), why (with a failing input) and expected are prose about behaviour: they alone reach the next builder, who has the plan but will never see this code. quote is the text at path and line, copied exactly (empty, with line 0, if there is no such place). Give a blocking finding a repro where you can, and try it first: script is self-contained bash, run at the root of a fresh copy of your checkout and its dependencies. Only while the fault exists, it exits non-zero with fails_with somewhere in its output.
justified_test_changes: empty unless you are asked about test changes.`;

const REVIEW_DEPTHS: Record<Task['complexity'], { effort: Effort; softTurnLimit?: number; note?: string }> = {
  simple: { effort: 'low', softTurnLimit: 15, note: 'This is a simple change: a quick look is enough.' },
  medium: { effort: 'medium' },
  complex: {
    effort: 'high',
    note: 'This change is risky. Try to break it: run edge cases and misuse before you answer.',
  },
};

export interface ReviewerInput {
  promptContext: PromptContext;
  plan: Plan | null;
  /** The tasks that this diff implements, if it is one of several units. */
  tasks: Task[] | null;
  complexity: Task['complexity'];
  change: Change;
  checks: CheckReport[];
  /** Set if the base versions of the tests and check definitions at `paths` fail on the new code. */
  baseTestsFailure: { paths: string[]; onlyAdded: boolean; output: string } | null;
  /** The findings proved in earlier attempts, and whether the repro of each also fails on this change. */
  priorRepros: Array<{ finding: Finding; stillFails: boolean }>;
}

export function createReviewerSpec(input: ReviewerInput): AgentSpec<ReviewerAnswer> {
  const { promptContext, tasks, baseTestsFailure, priorRepros } = input;
  const { effort, softTurnLimit, note } = REVIEW_DEPTHS[input.complexity];
  const diff = renderDiff(input.change);
  return {
    role: 'reviewer',
    tier: 'deep',
    effort,
    softTurnLimit,
    tools: ['bash'],
    system: SYSTEM_PROMPT,
    prompt: joinParagraphs(
      renderPromptContext(promptContext),
      renderPlanSections(input.plan),
      tasks &&
        `This diff is meant to do only ${tasks.map(({ id }) => id).join(', ')}. Do not fault it for the other tasks.`,
      diff.section,
      renderChecksSection(input.checks),
      baseTestsFailure && renderBaseTestsFailure(baseTestsFailure),
      priorRepros.length > 0 &&
        `The host reran the repros of faults in earlier attempts:\n${renderBullets(priorRepros.map(renderPriorRepro))}`,
      note,
    ),
    images: promptContext.request.images,
    files: diff.files,
    answerSchema: ReviewerAnswer,
  };
}

function renderBaseTestsFailure(failure: NonNullable<ReviewerInput['baseTestsFailure']>): string {
  const { paths, onlyAdded, output } = failure;
  return joinParagraphs(
    `The change edits existing tests or check definitions: ${paths.join(', ')}. With those put back as they were, the new code fails:`,
    renderOutput(output),
    onlyAdded && 'Lines were only added, so this is inconclusive: a coverage gate fails in this way too.',
    'List in justified_test_changes each of those paths whose edit the request calls for, with the reason. Leave out any edit that hides a failure.',
  );
}

function renderPriorRepro({ finding, stillFails }: ReviewerInput['priorRepros'][number]): string {
  if (!stillFails) return `No longer fails as it did. The earlier attempt's fault was: ${finding.what}`;
  return `STILL FAILS: ${renderFinding({ ...finding, line: undefined })}\n  Repro: ${JSON.stringify(finding.repro)}`;
}
