import { getLayerStatus } from '../../domain/verdict/readiness.ts';
import type { CheckReport, Verdict } from '../../domain/verdict/verdict.ts';
import type { SeverityFinding } from '../../reports/findings.ts';
import { type Content, html, type Html } from '../html.ts';
import {
  getBadgeVariant,
  renderBadge,
  renderDefinitionList,
  renderDetails,
  renderOutput,
  renderPreformatted,
  renderProse,
  renderTable,
} from './components.ts';
import { formatDuration, formatLabel } from './format.ts';

export function renderFindingList(findings: SeverityFinding[]): Html {
  return html`<ul class="stack">
    ${findings.map(renderFindingItem)}
  </ul>`;
}

function renderFindingItem({ severity, finding }: SeverityFinding): Html {
  const { what, why, expected, path, line, proof, quote, repro } = finding;
  const evidence = [
    quote && [html`<p class="muted">The code</p>`, renderPreformatted(quote)],
    repro && [html`<p class="muted">The repro</p>`, renderPreformatted(repro.script)],
    finding.output && [html`<p class="muted">Output</p>`, renderOutput(finding.output)],
  ].filter(Boolean);
  return html`<li class="finding ${getBadgeVariant(severity)}">
    <p>
      <strong class="severity">${severity}</strong>
      ${path && html`<code>${path}${line !== undefined && `:${line}`}</code>`}
    </p>
    <p>${renderProse(what)}</p>
    ${renderDefinitionList('definitions', [
      ['Why', why && renderProse(why)],
      ['Expected', expected && renderProse(expected)],
      [severity === 'To confirm' ? 'To do' : 'Proof', proof && renderProse(proof)],
    ])}
    ${evidence.length > 0 && renderDetails('Evidence', evidence)}
  </li>`;
}

export function renderCheckList({ checks }: Verdict): Content {
  return checks.length === 0 ? html`<p class="muted">No check ran.</p>` : checks.map(renderCheck);
}

function renderCheck({ name, run, required, outcome, seconds, output, baseOutput }: CheckReport): Html {
  const annotations = [!required && 'optional', outcome !== 'skipped' && formatDuration(seconds * 1000)];
  const badge = renderBadge(outcome);
  return renderDetails(html`${name} ${badge} <span class="muted">${annotations.filter(Boolean).join(' · ')}</span>`, [
    html`<p><code>${run}</code></p>`,
    outcome !== 'skipped' && renderOutput(output),
    baseOutput !== undefined && [html`<p class="muted">On the base commit</p>`, renderOutput(baseOutput)],
  ]);
}

export function renderLayerTable({ envelopes }: Verdict): Html {
  const rows = envelopes.map((envelope) => [
    formatLabel(envelope.layer),
    renderBadge(getLayerStatus(envelope)),
    renderProse([envelope.skipped, ...envelope.evidence].filter(Boolean).join('\n')),
  ]);
  return renderTable('Layers', ['Layer', 'Status', 'Evidence'], rows);
}

export function renderCriteriaTable({ criteria }: Verdict): Html {
  const rows = criteria.map(({ id, text, status, evidence }) => [
    renderProse(`${id}: ${text}`),
    status === 'blocked' ? renderBadge(status, undefined, 'danger') : renderBadge(status),
    renderProse(evidence),
  ]);
  return renderTable('Criteria', ['Criterion', 'Status', 'Evidence'], rows);
}
