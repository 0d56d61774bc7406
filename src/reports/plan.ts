import type { Plan, Task } from '../domain/run/plan.ts';
import type { Progress, TaskStatus } from '../domain/run/progress.ts';
import { escapeMarkdownProse, renderCodeSpan } from '../text/markdown/escape.ts';
import { joinParagraphs, renderBullets } from '../text/paragraphs.ts';
import { truncateEnd } from '../text/truncate.ts';
import { formatLine, renderNestedItem } from './markdown.ts';

const STATUS_LABELS: Record<TaskStatus, string> = {
  pending: 'to do',
  building: '**building**',
  reviewing: '**in review**',
  done: 'done',
  rejected: 'rejected',
  follow_up: 'follow-up, not done',
};

function getTaskStatus(tasks: Progress['tasks'], id: string): TaskStatus {
  return tasks.find((task) => task.id === id)?.status ?? 'pending';
}

function renderTaskLine({ id, title }: Task, tasks: Progress['tasks']): string {
  return `${formatLine(`${id} ${title}`, 300)}: ${STATUS_LABELS[getTaskStatus(tasks, id)]}`;
}

export function renderTaskList(plan: Plan, tasks: Progress['tasks']): string {
  return renderBullets(plan.tasks.map((task) => renderTaskLine(task, tasks)));
}

export function renderPlanDetail(plan: Plan, tasks: Progress['tasks']): string {
  const taskItems = plan.tasks.map((task) => {
    const { target, type, complexity, acceptance_refs, dependencies } = task;
    const details = [
      `${renderCodeSpan(truncateEnd(target, 200))}, ${complexity} ${type}`,
      acceptance_refs.length > 0 && `meets ${formatLine(acceptance_refs.join(', '))}`,
      dependencies.length > 0 && `after ${formatLine(dependencies.join(', '))}`,
    ];
    return renderNestedItem(renderTaskLine(task, tasks), [details.filter(Boolean).join('; ')]);
  });
  return joinParagraphs(
    escapeMarkdownProse(truncateEnd(plan.design, 6_000)),
    '**Criteria**',
    renderBullets(plan.criteria.map(({ id, text }) => formatLine(`${id}: ${text}`))),
    '**Tasks**',
    renderBullets(taskItems),
  );
}

export function renderPlanJson(plan: Plan, tasks: Progress['tasks']): string {
  const tasksWithStatus = plan.tasks.map((task) => ({ ...task, status: getTaskStatus(tasks, task.id) }));
  return `${JSON.stringify({ ...plan, tasks: tasksWithStatus }, null, 2)}\n`;
}
