import type { TimeBucket } from '../../store/queries/aggregates.ts';
import type { ListedRepository } from '../../store/queries/listings.ts';
import { html, type Html } from '../html.ts';
import { links } from '../links.ts';
import { computeScore, type Period, PERIODS, type Score } from '../score.ts';
import { renderBarChart, renderColumnChart } from './charts.ts';
import { renderEmptyState, renderTable } from './components.ts';
import {
  EMPTY_VALUE,
  formatDay,
  formatInteger,
  formatLabel,
  formatMoney,
  formatPercent,
  formatQuantity,
} from './format.ts';
import { renderLayout } from './layout.ts';

const OUTCOME_SERIES = [
  { name: 'Approved first try', colorClass: 'series-first-try', field: 'firstTry' },
  { name: 'Approved after a retry', colorClass: 'series-retry', field: 'afterRetry' },
  { name: 'Waiting', colorClass: 'series-waiting', field: 'waiting' },
  { name: 'Escalated', colorClass: 'series-escalated', field: 'escalated' },
] as const;

const METRIC_COLUMNS = ['Builds', 'Approved', 'First try', 'Escalated', 'Merged', 'Cost', 'Per merged PR'];

export function renderRepositoriesPage(repositories: Array<ListedRepository & { score: Score }>, period: Period): Html {
  const rows = repositories.map(({ id, name, score }) => [
    html`<a href="${links.scorecard(id)}">${name}</a>`,
    formatInteger(score.builds),
    ...[score.approved, score.firstTry, score.escalated].map((count) => formatPercent(count, score.builds)),
    formatInteger(score.merged),
    formatMoney(score.usd),
    formatCostPerMerged(score),
  ]);
  return renderLayout(
    {
      title: 'Scorecards',
      area: 'repositories',
      aside: html`<span class="muted">The last ${PERIODS[period].name}</span>`,
    },
    rows.length === 0
      ? renderEmptyState('A repository appears here with its first run.')
      : renderTable('Repositories', ['Repository', ...METRIC_COLUMNS], rows, METRIC_COLUMNS.length),
  );
}

function formatCostPerMerged({ usd, merged }: Score): string {
  return merged === 0 ? EMPTY_VALUE : formatMoney(usd / merged);
}

export function renderScorecardPage(repository: ListedRepository, period: Period, buckets: TimeBucket[]): Html {
  const aggregates = buckets.flatMap((bucket) => bucket.aggregates);
  const score = computeScore(aggregates);
  const periodLinks = Object.entries(PERIODS).map(
    ([key, { name }]) =>
      html`<a href="${links.scorecard(repository.id, key)}" aria-current="${String(key === period)}">${name}</a>`,
  );
  const aside = html`<nav class="segmented-control" aria-label="Period">${periodLinks}</nav>`;
  return renderLayout(
    { title: repository.name, area: 'repositories', breadcrumbs: [['Scorecards', links.repositories()]], aside },
    [
      aggregates.length === 0
        ? renderEmptyState(`No run started in the last ${PERIODS[period].name}.`)
        : [
            renderTiles(score),
            html`<div class="charts">${renderTimeCharts(period, buckets)}${renderBreakdowns(repository, score)}</div>`,
          ],
      html`<p class="muted">
        A run counts on the day that it started, in UTC. Builds leave out revisions, reviews, cancelled runs and those
        under way.
        <a href="${links.runs({ repository: repository.id })}">See the runs</a>
      </p>`,
    ],
  );
}

function renderTiles(score: Score): Html {
  const { builds, approved, firstTry, afterRetry, escalated, rejected, overruled, merged, usd } = score;
  const formatRate = (count: number, total = builds, noun = 'build'): [value: string, caption: string] => [
    formatPercent(count, total),
    `${formatInteger(count)} of ${formatQuantity(total, noun)}`,
  ];
  const metrics = [
    ['Approved', ...formatRate(approved)],
    ['First-try rate', ...formatRate(firstTry)],
    [
      'Gain from retries',
      builds === 0 ? EMPTY_VALUE : `+${formatPercent(afterRetry, builds).replace('%', ' pts')}`,
      `${formatQuantity(afterRetry, 'build')} approved later`,
    ],
    ['Escalated', ...formatRate(escalated)],
    ['Merged', formatInteger(merged), merged === 1 ? 'pull request' : 'pull requests'],
    ['Rejections overruled', ...formatRate(overruled, rejected, 'rejected build')],
    ['Cost per merged PR', formatCostPerMerged(score), 'failed runs included'],
    ['Cost', formatMoney(usd), 'of every run'],
  ];
  return html`<dl class="tiles">
    ${metrics.map(
      ([name, value, caption]) =>
        html`<div class="card">
          <dt>${name}</dt>
          <dd class="metric-value">${value}</dd>
          <dd class="muted">${caption}</dd>
        </div>`,
    )}
  </dl>`;
}

function renderTimeCharts(period: Period, buckets: TimeBucket[]): Html[] {
  const { bucketName } = PERIODS[period];
  const scoredBuckets = buckets.map(({ from, aggregates }) => ({
    label: formatDay(from),
    score: computeScore(aggregates),
  }));
  const labelHeading = bucketName === 'week' ? 'Week from' : 'Day';
  return [
    renderColumnChart({
      title: `Builds by ${bucketName}`,
      labelHeading,
      series: OUTCOME_SERIES,
      columns: scoredBuckets.map(({ label, score }) => ({
        label,
        values: OUTCOME_SERIES.map(({ field }) => score[field]),
      })),
      format: formatInteger,
      minStep: 1,
    }),
    renderColumnChart({
      title: `Cost by ${bucketName}`,
      labelHeading,
      series: [{ name: 'Cost', colorClass: 'series-cost' }],
      columns: scoredBuckets.map(({ label, score }) => ({ label, values: [score.usd] })),
      format: formatMoney,
      minStep: 0.01,
    }),
  ];
}

function renderBreakdowns({ id }: ListedRepository, { reasons, byAttempts }: Score): Html[] {
  const escalationBars = reasons.map(([reason, value]) => ({
    label: html`<a href="${links.runs({ repository: id, reason })}">${formatLabel(reason)}</a>`,
    value,
    colorClass: 'series-escalated',
  }));
  const approvalBars = byAttempts.map(([attemptCount, value]) => ({
    label: formatQuantity(attemptCount, 'attempt'),
    value,
    colorClass: attemptCount > 1 ? 'series-retry' : 'series-first-try',
  }));
  return [
    renderBarChart('Escalations by reason', escalationBars),
    renderBarChart('Approvals by attempts taken', approvalBars),
  ];
}
