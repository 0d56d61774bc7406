import { z } from 'zod';

export const Criterion = z.object({ id: z.string(), text: z.string() });
export type Criterion = z.infer<typeof Criterion>;

export const Task = z.object({
  id: z.string(),
  title: z.string(),
  type: z.enum(['code', 'docs']),
  complexity: z.enum(['simple', 'medium', 'complex']),
  target: z.string(),
  acceptance_refs: z.array(z.string()),
  dependencies: z.array(z.string()),
});
export type Task = z.infer<typeof Task>;

export const Plan = z.object({ design: z.string(), criteria: z.array(Criterion), tasks: z.array(Task) });
export type Plan = z.infer<typeof Plan>;

const MAX_TASKS = 20;

/** Returns one message for each error that the planner must correct. `groupTasks` requires a plan with none. */
export function validatePlan({ criteria, tasks }: Plan): string[] {
  if (tasks.length > MAX_TASKS) {
    return [`The plan has ${tasks.length} tasks. Merge them into at most ${MAX_TASKS}.`];
  }
  const coveredIds = new Set(tasks.flatMap((task) => task.acceptance_refs));
  return [
    ...(criteria.length === 0 ? ['The plan has no acceptance criteria. Give at least one.'] : []),
    ...(tasks.length === 0 ? ['The plan has no tasks. Give at least one.'] : []),
    ...validateIds('criterion', criteria),
    ...validateIds('task', tasks),
    ...tasks.flatMap((task) => validateReferences(task, tasks, criteria)),
    ...criteria
      .filter(({ id }) => !coveredIds.has(id))
      .map(({ id }) => `No task covers criterion "${id}". Add it to a task's acceptance_refs.`),
    ...validateAcyclic(tasks),
  ];
}

/** A stable topological sort. Omits tasks that are in a dependency cycle or depend on one. */
export function sortByDependencies(tasks: Task[]): Task[] {
  const sortedTasks: Task[] = [];
  const remaining = new Set(tasks);
  const remainingIds = new Set(tasks.map((task) => task.id));
  for (;;) {
    const nextTask = [...remaining].find((task) => !task.dependencies.some((id) => remainingIds.has(id)));
    if (!nextTask) return sortedTasks;
    sortedTasks.push(nextTask);
    remaining.delete(nextTask);
    remainingIds.delete(nextTask.id);
  }
}

function validateIds(itemKind: string, items: Array<{ id: string }>): string[] {
  const seenIds = new Set<string>();
  const problems = new Set<string>();
  for (const { id } of items) {
    if (id.trim() === '') problems.add(`A ${itemKind} has an empty id. Give it one.`);
    else if (seenIds.has(id)) problems.add(`More than one ${itemKind} has the id "${id}". Give each its own.`);
    seenIds.add(id);
  }
  return [...problems];
}

function validateReferences(task: Task, tasks: Task[], criteria: Criterion[]): string[] {
  const unknownCriteria = task.acceptance_refs
    .filter((id) => !criteria.some((criterion) => criterion.id === id))
    .map((id) => `Task "${task.id}" refers to "${id}", which is not a criterion. Use a criterion's id.`);
  const invalidDependencies = task.dependencies.flatMap((id) => {
    const dependency = tasks.find((candidate) => candidate.id === id);
    if (!dependency) return [`Task "${task.id}" depends on "${id}", which is not a task. Use a task's id.`];
    if (task.type === 'docs' || dependency.type === 'code') return [];
    return [`Code task "${task.id}" depends on docs task "${id}", but docs are built last. Drop that dependency.`];
  });
  return [...unknownCriteria, ...invalidDependencies];
}

function validateAcyclic(tasks: Task[]): string[] {
  const sortedTasks = new Set(sortByDependencies(tasks));
  const unsortedTasks = tasks.filter((task) => !sortedTasks.has(task));
  const path: Task[] = [];
  let task = unsortedTasks[0];
  while (task && !path.includes(task)) {
    path.push(task);
    const { dependencies } = task;
    task = unsortedTasks.find(({ id }) => dependencies.includes(id));
  }
  if (!task) return [];
  const cycle = [...path.slice(path.indexOf(task)), task].map(({ id }) => `"${id}"`).join(' -> ');
  return [`The dependencies form a cycle: ${cycle}. Drop one of them.`];
}
