import { z } from 'zod';

export const Readiness = z.enum(['PASS', 'WARN', 'FAIL', 'WAITING']);
export type Readiness = z.infer<typeof Readiness>;

export const Repro = z.object({ script: z.string(), fails_with: z.string() });
export type Repro = z.infer<typeof Repro>;

/** A problem that an evidence layer reports: what failed, why, and what was expected. */
export const Finding = z.object({
  what: z.string(),
  why: z.string().optional(),
  expected: z.string().optional(),
  path: z.string().optional(),
  line: z.number().optional(),
  /** Whether GitHub would accept an inline comment at `path` and `line`. */
  inDiff: z.boolean().optional(),
  quote: z.string().optional(),
  repro: Repro.optional(),
  /** How the host confirmed the finding or, for a manual item, the steps that a maintainer should take. */
  proof: z.string().optional(),
  /** The end of a command's output. */
  output: z.string().optional(),
});
export type Finding = z.infer<typeof Finding>;

export const LayerName = z.enum(['plan', 'cleaner', 'checker', 'integrity', 'reviewer', 'verifier']);
export type LayerName = z.infer<typeof LayerName>;

/** The findings and evidence of one layer. `getLayerStatus` derives the layer's status from them. */
export const ValidationEnvelope = z.object({
  layer: LayerName,
  /** The reason that the layer was skipped. Absent if the layer ran. */
  skipped: z.string().optional(),
  blockers: z.array(Finding),
  warnings: z.array(Finding),
  /** The findings that a maintainer must confirm manually. */
  manual: z.array(Finding),
  notes: z.array(Finding),
  evidence: z.array(z.string()),
});
export type ValidationEnvelope = z.infer<typeof ValidationEnvelope>;

export function createEnvelope(layer: LayerName, fields: Partial<ValidationEnvelope> = {}): ValidationEnvelope {
  return { layer, blockers: [], warnings: [], manual: [], notes: [], evidence: [], ...fields };
}

export const CheckReport = z.object({
  name: z.string(),
  run: z.string(),
  required: z.boolean(),
  /** `broken` fails with the change and passes on the base; `flaky` passed on a rerun; `skipped` matched no path. */
  outcome: z.enum(['passed', 'flaky', 'broken', 'failed_on_base', 'skipped']),
  seconds: z.number(),
  output: z.string(),
  baseOutput: z.string().optional(),
});
export type CheckReport = z.infer<typeof CheckReport>;

export function hasCheckPassed({ outcome }: CheckReport): boolean {
  return outcome === 'passed' || outcome === 'flaky';
}

export const CriterionReport = z.object({
  id: z.string(),
  text: z.string(),
  status: z.enum(['satisfied', 'blocked', 'not_applicable', 'manual', 'unanswered']),
  evidence: z.string(),
});
export type CriterionReport = z.infer<typeof CriterionReport>;

export function toUnmetCriterionFinding({ id, text, evidence }: CriterionReport): Finding {
  return { what: `${id} is not met: ${text}`, why: evidence };
}

export function listUnmetCriteria(criteria: CriterionReport[]): Finding[] {
  return criteria.filter(({ status }) => status === 'blocked').map(toUnmetCriterionFinding);
}

/** The combined result of all evidence layers for one tree. */
export const Verdict = z.object({
  tree: z.string(),
  readiness: Readiness,
  /** The reviewer's summary. Null if a check failed first, so that the reviewer did not run. */
  summary: z.string().nullable(),
  envelopes: z.array(ValidationEnvelope),
  checks: z.array(CheckReport),
  criteria: z.array(CriterionReport),
});
export type Verdict = z.infer<typeof Verdict>;

export function listFindings(
  verdict: Pick<Verdict, 'envelopes'>,
  kind: 'blockers' | 'warnings' | 'manual' | 'notes',
): Finding[] {
  return verdict.envelopes.flatMap((envelope) => envelope[kind]);
}

/** The blockers that the host reproduced. A blocker that only the arbiter upheld has no `repro`. */
export function listReproducedBlockers(verdict: Verdict | null): Finding[] {
  return verdict ? listFindings(verdict, 'blockers').filter(({ repro }) => repro) : [];
}
