import type { Unit } from '../../domain/run/units.ts';
import { computeReadiness } from '../../domain/verdict/readiness.ts';
import { createEnvelope, listFindings, type ValidationEnvelope, type Verdict } from '../../domain/verdict/verdict.ts';
import type { RunEnvironment } from '../environment.ts';
import type { Evidence, JudgeInput, LayerHook, LayerResult } from './evidence-layer.ts';
import { checkerLayer, cleanerLayer, integrityLayer, planLayer } from './host-layers.ts';
import { reviewerLayer } from './reviewer-layer.ts';
import { verifierLayer } from './verifier-layer.ts';

/** In the order in which their envelopes appear in a verdict. */
const LAYERS = [planLayer, cleanerLayer, checkerLayer, integrityLayer, reviewerLayer, verifierLayer];

const NO_EVIDENCE: Evidence = { envelopes: [], checks: [], criteria: [], summary: null };

/** Judges everything between the base and `tree`: an attempt, a revised pull request or a user's pull request. */
export function judgeChange(
  environment: RunEnvironment,
  tree: string,
  cleanup: ValidationEnvelope | null,
): Promise<Verdict> {
  const { plan } = environment.getProgress();
  return runLayers(environment, { from: environment.baseTree, tree, plan, unit: null, cleanup });
}

export async function judgeUnit(
  environment: RunEnvironment,
  { from, tree, unit }: { from: string; tree: string; unit: Unit },
): Promise<Verdict> {
  // An earlier unit may already have done this one's work. The attempt's verdict checks completeness.
  if (tree === from) return createVerdict(tree, NO_EVIDENCE);
  return runLayers(environment, { from, tree, plan: environment.getProgress().plan, unit, cleanup: null });
}

async function runLayers(environment: RunEnvironment, input: JudgeInput): Promise<Verdict> {
  const layers = LAYERS.filter((layer) => layer.appliesTo(input, environment.run.spec.directive));
  let evidence = NO_EVIDENCE;
  const callHook = async (hook?: LayerHook): Promise<LayerResult> => hook?.(environment, input, evidence) ?? {};

  for (const { prepare } of layers) {
    evidence = addResult(evidence, await callHook(prepare));
    if (listFindings(evidence, 'blockers').length === 0) continue;
    const envelope = createEnvelope('reviewer', { skipped: 'A required check failed first.' });
    return createVerdict(input.tree, addResult(evidence, { envelope }));
  }

  const gathered = layers.map(({ gather }) => callHook(gather));
  // All must settle before an error is thrown, or the run could end while one of its threads is still spending.
  await Promise.allSettled(gathered);
  for (const result of gathered) evidence = addResult(evidence, await result);

  for (const { evaluate } of layers) evidence = addResult(evidence, await callHook(evaluate));
  return createVerdict(input.tree, evidence);
}

function addResult(evidence: Evidence, { envelope, ...fields }: LayerResult): Evidence {
  return { ...evidence, ...fields, envelopes: envelope ? [...evidence.envelopes, envelope] : evidence.envelopes };
}

function createVerdict(tree: string, evidence: Evidence): Verdict {
  const { envelopes, summary, checks, criteria } = evidence;
  return { tree, envelopes, summary, checks, criteria, readiness: computeReadiness(evidence) };
}
