import { z } from 'zod';
import type { Change } from '../../domain/change.ts';
import type { Criterion } from '../../domain/run/plan.ts';
import type { CheckReport } from '../../domain/verdict/verdict.ts';
import { joinParagraphs } from '../../text/paragraphs.ts';
import type { AgentSpec } from '../agent-spec.ts';
import {
  type PromptContext,
  renderChecksSection,
  renderCriteriaSection,
  renderDiff,
  renderPromptContext,
  REVIEW_SANDBOX_PROMPT,
  UNTRUSTED_INPUT_PROMPT,
} from './prompt-sections.ts';

export const VerifierAnswer = z.object({
  criteria: z.array(
    z.object({
      id: z.string(),
      status: z.enum(['satisfied', 'blocked', 'not_applicable', 'manual']),
      evidence: z.string(),
    }),
  ),
});
export type VerifierAnswer = z.infer<typeof VerifierAnswer>;

const SYSTEM_PROMPT = `You are the verifier of someone else's change. ${REVIEW_SANDBOX_PROMPT} The host has run the checks shown; do not run them whole again. ${UNTRUSTED_INPUT_PROMPT}

Answer every criterion by its id, running the behaviour itself where you can. Keep evidence to a sentence or two.
satisfied: you saw it hold; say what you ran or read, and what it showed.
blocked: you saw it fail, which rejects the change; give the input, what happened and what should have. A difference that the request calls for is no failure.
manual: you cannot confirm it here, so a person must; give the steps and the expected result.
not_applicable: it does not concern this change; say why.`;

export interface VerifierInput {
  promptContext: PromptContext;
  criteria: Criterion[];
  change: Change;
  checks: CheckReport[];
}

export function createVerifierSpec({
  promptContext,
  criteria,
  change,
  checks,
}: VerifierInput): AgentSpec<VerifierAnswer> {
  const diff = renderDiff(change);
  return {
    role: 'verifier',
    tier: 'general',
    effort: 'medium',
    tools: ['bash'],
    system: SYSTEM_PROMPT,
    prompt: joinParagraphs(
      renderPromptContext(promptContext),
      renderCriteriaSection(criteria),
      diff.section,
      renderChecksSection(checks),
    ),
    files: diff.files,
    answerSchema: VerifierAnswer,
  };
}
