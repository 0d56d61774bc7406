import { z } from 'zod';
import type { Change } from '../../domain/change.ts';
import type { Finding } from '../../domain/verdict/verdict.ts';
import { joinParagraphs } from '../../text/paragraphs.ts';
import type { AgentSpec } from '../agent-spec.ts';
import {
  type PromptContext,
  renderDiff,
  renderFinding,
  renderPromptContext,
  renderSection,
  REVIEW_SANDBOX_PROMPT,
  UNTRUSTED_INPUT_PROMPT,
} from './prompt-sections.ts';

export const ArbiterAnswer = z.object({ upheld: z.boolean(), reason: z.string() });
export type ArbiterAnswer = z.infer<typeof ArbiterAnswer>;

const SYSTEM_PROMPT = `You are the arbiter of one claim against a change. If you uphold it, the change is thrown away and rebuilt; if not, a person is asked to look. ${REVIEW_SANDBOX_PROMPT} ${UNTRUSTED_INPUT_PROMPT}

Reviewers are often wrong, so see for yourself. Uphold the claim only if it is true of this code, this change causes the fault or was asked to fix it, and a maintainer would not merge with it. A claim with several parts stands if one part meets that bar. Style, taste and doubt are not enough. reason: a sentence or two on what you saw.`;

export interface ArbiterInput {
  promptContext: PromptContext;
  change: Change;
  claim: Finding;
  /** The reason that the claim's repro did not prove it. Null if the claim has no repro. */
  reproFailure: string | null;
}

export function createArbiterSpec({
  promptContext,
  change,
  claim,
  reproFailure,
}: ArbiterInput): AgentSpec<ArbiterAnswer> {
  const diff = renderDiff(change);
  return {
    role: 'arbiter',
    tier: 'deep',
    effort: 'high',
    tools: ['bash'],
    system: SYSTEM_PROMPT,
    prompt: joinParagraphs(
      renderPromptContext(promptContext),
      diff.section,
      renderSection(
        'claim',
        joinParagraphs(renderFinding(claim), claim.quote && `Code:\n${claim.quote}`, reproFailure),
      ),
    ),
    images: promptContext.request.images,
    files: diff.files,
    answerSchema: ArbiterAnswer,
  };
}
