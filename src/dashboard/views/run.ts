import { isDeepStrictEqual } from 'node:util';
import type { PullRequest } from '../../domain/pull-request.ts';
import type { Progress } from '../../domain/run/progress.ts';
import { isActive, type Run } from '../../domain/run/run.ts';
import { renderArtifacts } from '../../reports/artifacts.ts';
import { describeStopReason } from '../../reports/escalation.ts';
import { abbreviateCommit } from '../../reports/markdown.ts';
import type { ListedThread } from '../../store/queries/listings.ts';
import { type Content, html, type Html } from '../html.ts';
import { links } from '../links.ts';
import { renderLessonList } from './attempt.ts';
import { type AttemptPreview, renderComparison } from './comparison.ts';
import {
  getBadgeVariant,
  renderBadge,
  renderCard,
  renderDefinitionList,
  renderDetails,
  renderNumberLink,
  renderOutput,
  renderParagraph,
  renderProse,
  renderRunBadge,
  renderSection,
  renderTable,
} from './components.ts';
import { formatDuration, formatInteger, formatLabel, formatMoney, renderTimestamp } from './format.ts';
import { getRepositoryBreadcrumb, type LayoutOptions, renderLayout } from './layout.ts';
import { JOB_LABELS } from './runs.ts';
import { formatStepName } from './transcript.ts';

const NOTE_HEADINGS = {
  ci_unrelated: 'This change did not turn CI red',
  ci_passed: 'CI is no longer red',
  branch_moved: 'Someone pushed to the branch meanwhile',
  pull_request_closed: 'The pull request was closed before it was released',
};

export function renderRunPage(
  run: Run,
  attempts: AttemptPreview[],
  pullRequests: PullRequest[],
  threads: ListedThread[],
): Html {
  const { spec, progress } = run;
  const lessons = [...spec.lessons, ...progress.lessons].filter(
    (lesson) => !attempts.some(({ attempt }) => isDeepStrictEqual(attempt.lesson, lesson)),
  );
  const layoutOptions: LayoutOptions = {
    title: spec.request.title,
    area: 'runs',
    breadcrumbs: [getRepositoryBreadcrumb(run)],
    aside: renderRunBadge(run.status, progress.phase),
    live: isActive(run),
  };
  return renderLayout(layoutOptions, [
    renderRunDetails(run),
    renderOutcome(run),
    attempts.length > 0 &&
      renderSection(
        'attempts',
        spec.job.kind === 'build' ? 'Attempts' : 'Verdict',
        renderComparison(attempts, pullRequests),
      ),
    lessons.length > 0 &&
      renderSection('lessons', 'Lessons of units and of earlier runs', renderCard(renderLessonList(lessons))),
    renderPlan(progress),
    renderSection('request', 'Request', renderRequest(run)),
    threads.length > 0 && renderSection('threads', 'Transcripts', renderThreadTable(run, threads)),
  ]);
}

function renderRunDetails(run: Run): Html {
  const { id, subject, spec, progress, createdAt, endedAt } = run;
  const { job, directive } = spec;
  const artifactLinks = Object.keys(renderArtifacts(run)).map(
    (name) => html`<a href="${links.artifact(id, name)}">${name}</a> `,
  );
  const subjectRunsLink = links.runs({ repository: subject.repository.id, text: `#${subject.number}` });
  return renderDefinitionList('metadata', [
    [
      subject.kind === 'pull_request' ? 'Pull request' : 'Issue',
      subject.kind !== 'task' &&
        html`${renderNumberLink(subject.repository, subject.number)} · <a href="${subjectRunsLink}">its runs</a>`,
    ],
    ['Job', job.kind !== 'build' && JOB_LABELS[job.kind]],
    ['Directive', directive.name],
    ['Started', html`${renderTimestamp(createdAt)}, by ${spec.startedBy}`],
    [endedAt === null ? 'So far' : 'Took', formatDuration((endedAt ?? Date.now()) - createdAt)],
    ['Cost', `${formatMoney(run.costUsd)} of ${formatMoney(directive.limits.usd)}`],
    ['Base', progress.base && html`${progress.base.branch} at <code>${abbreviateCommit(progress.base.commit)}</code>`],
    ['Run', html`<code>${id}</code>`],
    ['Artifacts', artifactLinks.length > 0 && html`<span class="links">${artifactLinks}</span>`],
  ]);
}

function renderOutcome(run: Run): Content {
  const { escalation, note } = run.progress;
  const renderNotice = (heading: string, body: Content): Html =>
    html`<section id="ending" class="card padded stack notice ${getBadgeVariant(run.status)}">
      <h2>${heading}</h2>
      ${body}
    </section>`;
  if (escalation) {
    return renderNotice(`Stopped: ${describeStopReason(run, escalation)}`, [
      renderParagraph(escalation.question),
      escalation.output && renderOutput(escalation.output),
    ]);
  }
  if (note?.kind === 'cancelled') return renderNotice(`Cancelled by ${note.by}`, null);
  return note && renderNotice(NOTE_HEADINGS[note.kind], note.kind === 'ci_unrelated' && renderLessonList([note]));
}

function renderPlan({ plan, tasks }: Progress): Content {
  if (!plan) return null;
  const rows = plan.tasks.map(({ id, title, target, complexity }) => [
    renderProse(`${id} ${title}`),
    html`<code>${target}</code>`,
    complexity,
    renderBadge(tasks.find((task) => task.id === id)?.status ?? 'pending'),
  ]);
  const criteria = plan.criteria.map(({ id, text }): [string, Content] => [id, renderProse(text)]);
  return renderSection('plan', 'Plan', [
    renderCard([renderParagraph(plan.design), renderDefinitionList('definitions', criteria)]),
    renderTable('Tasks', ['Task', 'Target', 'Complexity', 'Status'], rows),
  ]);
}

function renderRequest({ spec: { request, job } }: Run): Html {
  const instruction = job.kind === 'build' ? job.guidance : job.kind === 'revise' && job.instruction;
  const comments = request.comments.map(({ author, text }): [string, Content] => [author, renderProse(text)]);
  const body = renderParagraph(request.body || '(no description)');
  return html`<div class="card padded stack">
    ${request.body.length > 2_000 ? renderDetails('Description', body) : body}
    ${instruction && renderDefinitionList('definitions', [[job.kind === 'build' ? 'Guidance' : 'To revise', renderProse(instruction)]])}
    ${comments.length > 0 && renderDetails(`Comments (${comments.length})`, renderDefinitionList('definitions', comments))}
  </div>`;
}

function renderThreadTable(run: Run, threads: ListedThread[]): Html {
  const rows = threads.map(({ id, role, step, createdAt, turns }) => [
    html`<a href="${links.thread(run.id, id)}">${formatLabel(role)}</a>`,
    formatStepName(step),
    formatDuration(createdAt - run.createdAt),
    formatInteger(turns),
  ]);
  return renderTable('Transcripts', ['Thread', 'Step', 'Began after', 'Turns'], rows, 2);
}
