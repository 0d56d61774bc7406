import { posix } from 'node:path';
import { z } from 'zod';
import { createGlobMatcher } from '../../text/globs.ts';
import { type Plan, sortByDependencies, Task } from './plan.ts';

/** The tasks that one builder thread implements as one commit. */
export const Unit = z.object({ tasks: z.array(Task), type: Task.shape.type, complexity: Task.shape.complexity });
export type Unit = z.infer<typeof Unit>;

const MAX_SIMPLE_TASKS = 3;

/**
 * Groups the tasks of a `plan` that passed `validatePlan`. Docs tasks form the last unit, except those whose `target`
 * does not match `docsGlobs`: these are returned as `followUps` and are not built.
 */
export function groupTasks(plan: Plan, docsGlobs: string[]): { units: Unit[]; followUps: Task[] } {
  const units: Unit[] = [];
  for (const task of sortByDependencies(plan.tasks.filter(({ type }) => type === 'code'))) {
    const lastUnit = units.at(-1);
    const joinsLastUnit =
      task.complexity === 'simple' && lastUnit?.complexity === 'simple' && lastUnit.tasks.length < MAX_SIMPLE_TASKS;
    if (joinsLastUnit) lastUnit.tasks.push(task);
    else units.push({ tasks: [task], type: 'code', complexity: task.complexity });
  }

  const isDocsPath = createGlobMatcher(docsGlobs);
  const isWritable = ({ target }: Task): boolean => isDocsPath(posix.normalize(target.trim()).replace(/^\//, ''));
  const docsTasks = sortByDependencies(plan.tasks.filter(({ type }) => type === 'docs'));
  const tasks = docsTasks.filter(isWritable);
  const complexity = Task.shape.complexity.options.findLast((level) => tasks.some((task) => task.complexity === level));
  if (complexity) units.push({ tasks, type: 'docs', complexity });
  return { units, followUps: docsTasks.filter((task) => !isWritable(task)) };
}
