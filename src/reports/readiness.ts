import { getLayerStatus } from '../domain/verdict/readiness.ts';
import {
  type CheckReport,
  type CriterionReport,
  type Finding,
  type LayerName,
  listFindings,
  type ValidationEnvelope,
  type Verdict,
} from '../domain/verdict/verdict.ts';
import { escapeMarkdownProse, renderCodeSpan } from '../text/markdown/escape.ts';
import { joinParagraphs, renderBullets } from '../text/paragraphs.ts';
import { truncateEnd } from '../text/truncate.ts';
import { type FindingListOptions, renderFindingSection } from './findings.ts';
import { renderHeadline } from './headline.ts';
import { formatCount, formatLine, renderNestedItem } from './markdown.ts';

const LAYER_LABELS: Record<LayerName, string> = {
  plan: 'Plan',
  cleaner: 'Cleaner',
  checker: 'Checks (run by the host)',
  integrity: 'Test integrity',
  reviewer: 'Reviewer (a model)',
  verifier: 'Verifier (a model)',
};

const OUTCOME_LABELS: Record<CheckReport['outcome'], string> = {
  passed: 'passed',
  flaky: 'passed when rerun',
  broken: '**failed**',
  failed_on_base: 'failed, as on the base',
  skipped: 'skipped: no changed path matches',
};

const FINDING_NOUNS = [
  ['blockers', 'blocker'],
  ['manual', 'manual item'],
  ['warnings', 'warning'],
  ['notes', 'note'],
] as const;

export function renderSummary({ summary }: Pick<Verdict, 'summary'>): string {
  return summary ? escapeMarkdownProse(truncateEnd(summary, 4_000)) : '';
}

/** Renders the `build-readiness.md` artifact. */
export function renderReadinessReport(verdict: Verdict): string {
  return `${joinParagraphs('# Build readiness', renderHeadline(verdict), renderReadinessDetail(verdict, { maxBytes: Infinity }))}\n`;
}

export function renderReadinessDetail(verdict: Verdict, options?: FindingListOptions): string {
  const listWarnings = (isPlanLayer: boolean): Finding[] =>
    verdict.envelopes.flatMap(({ layer, warnings }) => ((layer === 'plan') === isPlanLayer ? warnings : []));
  return joinParagraphs(
    renderSummary(verdict),
    renderFindingSection('Blockers', listFindings(verdict, 'blockers'), options),
    renderFindingSection('For a person to confirm', listFindings(verdict, 'manual'), options),
    renderFindingSection('Follow-ups', listWarnings(true), options),
    renderFindingSection('Warnings', listWarnings(false), options),
    '### What each layer proved',
    renderLayerList(verdict),
    renderFindingSection('Notes', listFindings(verdict, 'notes'), options),
  );
}

export function renderLayerList({ envelopes, checks, criteria }: Verdict): string {
  const subitems: Partial<Record<LayerName, string[]>> = {
    checker: checks.map(renderCheckLine),
    verifier: criteria.map(renderCriterionLine),
  };
  return renderBullets(
    envelopes.map((envelope) => renderNestedItem(renderLayerLine(envelope), subitems[envelope.layer] ?? [])),
  );
}

function renderLayerLine(envelope: ValidationEnvelope): string {
  const countTexts = FINDING_NOUNS.filter(([kind]) => envelope[kind].length > 0).map(
    ([kind, noun]) => `${formatCount(envelope[kind].length, noun)}.`,
  );
  // The checker's evidence would repeat the lines from `renderCheckLine`.
  const evidence = envelope.layer === 'checker' ? [] : envelope.evidence;
  const detail = formatLine([envelope.skipped ?? '', ...evidence, ...countTexts].join(' '));
  return `${LAYER_LABELS[envelope.layer]}: **${getLayerStatus(envelope)}**. ${detail}`.trimEnd();
}

function renderCheckLine({ name, run, required, outcome }: CheckReport): string {
  return `${formatLine(name, 100)}${required ? '' : ' (optional)'}: ${renderCodeSpan(truncateEnd(run, 200))} ${OUTCOME_LABELS[outcome]}`;
}

function renderCriterionLine({ id, text, status, evidence }: CriterionReport): string {
  const evidenceText = evidence.trim() && ` Evidence: ${formatLine(evidence)}`;
  return `${formatLine(id, 100)}, ${status.replace('_', ' ')}: ${formatLine(text)}${evidenceText}`;
}
