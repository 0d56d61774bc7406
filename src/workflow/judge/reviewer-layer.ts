import {
  createReviewerSpec,
  ReviewerAnswer,
  type ReviewerInput,
  type ReviewFinding,
} from '../../agents/roles/reviewer.ts';
import { getOutputExcerpt } from '../../checks/check-runner.ts';
import type { TestProbe } from '../../checks/integrity/integrity.ts';
import { runRepro } from '../../checks/repro.ts';
import { groupTasks } from '../../domain/run/units.ts';
import { REPO_ROOT } from '../../domain/sandbox-paths.ts';
import { createQuoteLocator, isInDiff, type QuoteLocator } from '../../domain/verdict/quote-locator.ts';
import { createEnvelope, type Finding, listReproducedBlockers } from '../../domain/verdict/verdict.ts';
import { renderBullets } from '../../text/paragraphs.ts';
import { defineAgentStep } from '../engine/workspace-step.ts';
import type { RunEnvironment } from '../environment.ts';
import type { EvidenceLayer, JudgeInput } from './evidence-layer.ts';
import { partitionValidations, validateBlockers } from './validate-findings.ts';

type TreeRange = Pick<JudgeInput, 'from' | 'tree'>;

const MAX_PRIOR_REPROS = 10;
const MAX_MISQUOTES = 20;
const ROOT_PREFIX = new RegExp(`^(?:\\.|${REPO_ROOT})/`);
const COMPLEXITIES = ['complex', 'medium', 'simple'] as const;

const runReviewer = defineAgentStep({
  getName: ({ tasks, from, tree }) => `review ${tasks ? 'unit' : 'all'} ${from}..${tree}`,
  renderedFields: ['finding'],
  phase: 'reviewing',
  schema: ReviewerAnswer,
  createSpec: async (
    { promptContext, getChange }: RunEnvironment,
    input: TreeRange & Omit<ReviewerInput, 'promptContext' | 'change'>,
  ) => createReviewerSpec({ ...input, promptContext, change: await getChange(input.from, input.tree) }),
  async validate(environment, input, { findings }) {
    const located = await locateFindings(environment, input, findings);
    const misquotes = findings
      .filter(({ quote }, index) => quote.trim() !== '' && located[index]?.quote === undefined)
      .slice(0, MAX_MISQUOTES)
      .map(({ path, quote }) => `${path}: ${JSON.stringify(quote)}`);
    if (misquotes.length === 0) return null;
    return `These quotes are not in their files. Look again, correct or drop each finding, and send the whole answer again:\n${renderBullets(misquotes)}`;
  },
});

/** The reviewer is given the request, the plan, the diff and the host's results, and none of the builder's text. */
export const reviewerLayer: EvidenceLayer = {
  appliesTo: () => true,

  async gather(environment, { from, tree, plan, unit }, { checks, testProbe }) {
    const units = unit ? [unit] : plan ? groupTasks(plan, environment.project.docs).units : [];
    const priorRepros = unit ? [] : await rerunPriorRepros(environment, tree);
    const answer = await runReviewer(environment, {
      from,
      tree,
      plan,
      tasks: unit?.tasks ?? null,
      complexity: COMPLEXITIES.find((level) => units.some(({ complexity }) => complexity === level)) ?? 'medium',
      checks,
      baseTestsFailure: summarizeBaseTestsFailure(testProbe),
      priorRepros,
    });
    const justified = answer.justified_test_changes.map(({ path, reason }) => ({ path: toRelativePath(path), reason }));
    return { summary: answer.summary, review: { ...answer, justified_test_changes: justified, priorRepros } };
  },

  async evaluate(environment, input, { review }) {
    const { findings = [], priorRepros = [] } = review ?? {};
    const located = await locateFindings(environment, input, findings);
    const filterBySeverity = (severity: ReviewFinding['severity']): Finding[] =>
      located.filter((_, index) => findings[index]?.severity === severity);
    const { upheld, unproved } = partitionValidations(
      await validateBlockers(environment, input, filterBySeverity('blocking')),
    );
    const envelope = createEnvelope('reviewer', {
      blockers: upheld,
      manual: unproved,
      warnings: filterBySeverity('warning'),
      notes: filterBySeverity('note'),
      evidence: findings.length === 0 ? ['No findings.'] : [],
    });
    const failing = priorRepros.filter(({ stillFails }) => stillFails);
    if (priorRepros.length > 0)
      envelope.evidence.push(`Earlier repros that still fail: ${failing.length} of ${priorRepros.length}.`);
    // The reviewer may overrule an earlier repro, but the maintainer is told that it did.
    for (const { finding } of upheld.length === 0 ? failing : []) {
      const { what, why, expected, repro } = finding;
      envelope.warnings.push({
        what: `The repro of an earlier attempt's fault still fails: ${what}`,
        why,
        expected,
        repro,
      });
    }
    return { envelope };
  },
};

function toRelativePath(path: string): string {
  return path.trim().replace(ROOT_PREFIX, '');
}

function summarizeBaseTestsFailure(probe: TestProbe | undefined): ReviewerInput['baseTestsFailure'] {
  if (!probe?.baseTestsFailure) return null;
  const { edits } = probe.testChanges;
  return {
    paths: edits.map(({ path }) => path),
    onlyAdded: edits.every(({ edit }) => edit === 'added_only'),
    output: getOutputExcerpt(probe.baseTestsFailure),
  };
}

async function rerunPriorRepros(environment: RunEnvironment, tree: string): Promise<ReviewerInput['priorRepros']> {
  const findings = [
    ...environment.run.spec.reproducedFindings,
    ...environment.getProgress().attempts.flatMap(({ verdict }) => listReproducedBlockers(verdict)),
  ];
  const results: ReviewerInput['priorRepros'] = [];
  for (const finding of findings.slice(-MAX_PRIOR_REPROS)) {
    if (finding.repro)
      results.push({ finding, stillFails: (await runRepro(environment, tree, finding.repro)).kind === 'proved' });
  }
  return results;
}

/** Sets each finding's `line` to where its `quote` occurs. A quote that is not in the file is dropped. */
async function locateFindings(
  { mirror, getChange }: RunEnvironment,
  { from, tree }: TreeRange,
  reviewFindings: ReviewFinding[],
): Promise<Finding[]> {
  const changedFiles = new Map((await getChange(from, tree)).files.map((file) => [file.path, file]));
  const locators = new Map<string, QuoteLocator>();
  const findings: Finding[] = [];
  for (const { what, why, expected, repro, ...location } of reviewFindings) {
    const path = toRelativePath(location.path);
    const file = changedFiles.get(path);
    const locateQuote = locators.get(path) ?? createQuoteLocator(await mirror.readFile(tree, path), file);
    locators.set(path, locateQuote);
    const { line, quote } = locateQuote(location);
    const inDiff = line !== undefined && isInDiff(file, line);
    findings.push({ what, why, expected, path: path || undefined, line, quote, inDiff, repro: repro ?? undefined });
  }
  return findings;
}
