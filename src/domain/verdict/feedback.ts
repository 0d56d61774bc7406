import { z } from 'zod';
import { Finding, listFindings, listUnmetCriteria, type Verdict } from './verdict.ts';

/** A diagnosed root cause and its fix. */
export const Lesson = z.object({ cause: z.string(), fix: z.string() });
export type Lesson = z.infer<typeof Lesson>;

/** A rejection as it is passed to the next builder. It contains none of the rejected code. */
export const Feedback = z.object({
  reasoning: z.string(),
  findings: z.array(Finding.pick({ what: true, why: true, expected: true, path: true })),
});
export type Feedback = z.infer<typeof Feedback>;

const MAX_FINDINGS = 40;

/** Omits the quotes, repros and command output of `verdict`, and passes all other text through `scrubText`. */
export function createFeedback(verdict: Verdict, scrubText: (text: string) => string): Feedback {
  const warnings = verdict.envelopes.find(({ layer }) => layer === 'reviewer')?.warnings ?? [];
  const envelopes = verdict.envelopes.filter(({ layer }) => layer !== 'verifier');
  // Include every unmet criterion, even one that was not sent to the arbiter and so is not a blocker.
  const blockers = [...listFindings({ envelopes }, 'blockers'), ...listUnmetCriteria(verdict.criteria)];
  const findings = [...blockers, ...warnings].slice(0, MAX_FINDINGS);
  return {
    reasoning: scrubText(getReasoning(verdict)),
    findings: findings.map(({ what, why, expected, path }) => ({
      what: scrubText(what),
      why: why && scrubText(why),
      expected: expected && scrubText(expected),
      path: path && scrubText(path),
    })),
  };
}

/** The reviewer's summary or, if the checks failed before the review, the `what` of each blocker. */
export function getReasoning(verdict: Verdict): string {
  const blockers = listFindings(verdict, 'blockers');
  return verdict.summary ?? blockers.map(({ what }) => what).join(' ');
}
