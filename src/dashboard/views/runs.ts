import { EscalationReason } from '../../domain/run/escalation.ts';
import { Run } from '../../domain/run/run.ts';
import type { ListedRepository, ListedRun, RunFilter } from '../../store/queries/listings.ts';
import { truncateEnd } from '../../text/truncate.ts';
import { html, type Html } from '../html.ts';
import { links } from '../links.ts';
import { renderEmptyState, renderRunBadge, renderSection } from './components.ts';
import { formatDuration, formatLabel, formatMoney, formatQuantity, renderTimestamp } from './format.ts';
import { renderLayout } from './layout.ts';

export interface RunList {
  filter: RunFilter;
  repositories: ListedRepository[];
  active: ListedRun[];
  ended: ListedRun[];
  hasMoreActive: boolean;
  hasNewer: boolean;
  hasOlder: boolean;
}

export const JOB_LABELS: Record<ListedRun['job'], string> = { build: 'Build', revise: 'Revision', review: 'Review' };

export function renderRunsPage(pageData: RunList): Html {
  const { filter, repositories, active, ended, hasMoreActive, hasNewer, hasOlder } = pageData;
  const selectedRepository = repositories.find(({ id }) => id === filter.repository);
  const aside =
    selectedRepository && html`<a class="button" href="${links.scorecard(selectedRepository.id)}">Scorecard</a>`;
  return renderLayout({ title: 'Runs', area: 'runs', aside, live: !hasNewer }, [
    repositories.length > 0 && renderFilterForm(pageData),
    active.length > 0 &&
      renderSection('active', 'Under way', [
        renderRows(active),
        hasMoreActive && html`<p class="muted">More are queued behind these.</p>`,
      ]),
    ended.length > 0 && renderSection('ended', 'Ended', renderRows(ended)),
    active.length + ended.length === 0 &&
      renderEmptyState(
        repositories.length > 0
          ? html`No run matches. <a href="${links.runs()}">Show all runs</a>`
          : html`No runs yet. Label an issue <code>build</code>, and its run appears here.`,
      ),
    (hasNewer || hasOlder) &&
      html`<p class="pager">
        ${hasNewer && html`<a class="button" href="${links.runs({ ...filter })}">Newest</a>`}
        ${hasOlder && html`<a class="button" href="${links.runs({ ...filter, before: ended.at(-1)?.id })}">Older</a>`}
      </p>`,
  ]);
}

function renderFilterForm({ filter, repositories }: RunList): Html {
  const renderSelect = (name: keyof RunFilter, label: string, options: Array<[string, string]>): Html =>
    html`<label
      >${label}<select name="${name}">
        <option value="">Any</option>
        ${options.map(
          ([value, text]) => html`<option value="${value}" ${value === filter[name] && 'selected'}>${text}</option>`,
        )}
      </select></label
    >`;
  const toOptions = (values: string[]): Array<[string, string]> => values.map((value) => [value, formatLabel(value)]);
  return html`<form id="filter" role="search" action="${links.runs()}">
    <label>Title or number<input type="search" name="text" value="${filter.text}" /></label>
    ${renderSelect(
      'repository',
      'Repository',
      repositories.map(({ id, name }) => [id, name]),
    )}
    ${renderSelect('status', 'Status', toOptions(Run.shape.status.options))}
    ${renderSelect('reason', 'Escalation', toOptions(EscalationReason.options))}
    <button class="button">Filter</button>
  </form>`;
}

function renderRows(runs: ListedRun[]): Html {
  return html`<ol class="card runs">
    ${runs.map(renderRow)}
  </ol>`;
}

function renderRow(run: ListedRun): Html {
  const { id, job, attempts, pullRequestNumber, reason, createdAt, endedAt } = run;
  const details = [
    run.repositoryName + (run.subjectKind === 'task' ? '' : ` #${run.subjectNumber}`),
    job === 'build'
      ? attempts > 0 && (endedAt === null ? `attempt ${attempts}` : formatQuantity(attempts, 'attempt'))
      : JOB_LABELS[job].toLowerCase(),
    pullRequestNumber !== null && pullRequestNumber !== run.subjectNumber && `PR #${pullRequestNumber}`,
    reason && formatLabel(reason).toLowerCase(),
  ];
  return html`<li id="run-${id}">
    <div class="run-status">${renderRunBadge(run.status, run.phase)}</div>
    <div class="run-title">
      <a href="${links.run(id)}">${truncateEnd(run.title, 300) || 'Untitled'}</a>
      <p class="muted">${details.filter(Boolean).join(' · ')}</p>
    </div>
    <div class="run-timing">
      ${renderTimestamp(createdAt)}
      <p class="muted">${formatDuration((endedAt ?? Date.now()) - createdAt)} · ${formatMoney(run.costUsd)}</p>
    </div>
  </li>`;
}
