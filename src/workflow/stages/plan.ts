import { createPlannerSpec, PlannerAnswer, type PlannerInput } from '../../agents/roles/planner.ts';
import { EscalationError } from '../../domain/run/escalation.ts';
import { type Plan, validatePlan } from '../../domain/run/plan.ts';
import { groupTasks } from '../../domain/run/units.ts';
import { renderBullets } from '../../text/paragraphs.ts';
import { defineAgentStep } from '../engine/workspace-step.ts';
import type { RunEnvironment } from '../environment.ts';
import { listLessons } from './diagnose.ts';

type PlanInput = Omit<PlannerInput, 'promptContext'> & { name: string; tree: string };

const runPlanner = defineAgentStep({
  getName: ({ name }) => name,
  renderedFields: ['lessons'],
  phase: 'planning',
  schema: PlannerAnswer,
  createSpec: ({ promptContext }: RunEnvironment, input: PlanInput) => createPlannerSpec({ ...input, promptContext }),
  validate(_, { failedPlan }, answer) {
    const problems = answer.escalation ? [] : validatePlan(toPlan(answer, failedPlan));
    return problems.length > 0 ? `The plan is not valid. Send it again, fixed:\n${renderBullets(problems)}` : null;
  },
});

/** Plans the run if its directive has a planner. `stepName` distinguishes a replan from the first plan. */
export async function planRun(environment: RunEnvironment, stepName: string): Promise<void> {
  if (!environment.run.spec.directive.stages.includes('planner')) return;
  const failedPlan = environment.getProgress().plan;
  const input = { name: stepName, tree: environment.baseTree, lessons: listLessons(environment), failedPlan };
  const answer = await runPlanner(environment, input);
  if (answer.escalation) throw new EscalationError({ code: 'agent_question', ...answer.escalation });
  const plan = toPlan(answer, failedPlan);
  const problems = validatePlan(plan);
  if (problems.length > 0) throw new EscalationError({ code: 'invalid_plan', output: problems.join('\n') });
  adoptPlan(environment, plan);
}

/** Makes `plan` the run's plan, with every task reset to its initial status. */
export function adoptPlan({ emit, project }: RunEnvironment, plan: Plan): void {
  const { followUps } = groupTasks(plan, project.docs);
  const tasks = plan.tasks.map(
    (task) => ({ id: task.id, status: followUps.includes(task) ? 'follow_up' : 'pending' }) as const,
  );
  emit({ kind: 'planAdopted', plan, tasks });
}

/** Acceptance criteria are fixed for a run, so a replan keeps those of `failedPlan`. */
function toPlan({ design, criteria, tasks }: PlannerAnswer, failedPlan: Plan | null): Plan {
  return { design, criteria: failedPlan?.criteria ?? criteria, tasks };
}
