import { EscalationError } from '../../domain/run/escalation.ts';
import type { Task } from '../../domain/run/plan.ts';
import { getCurrentAttempt, type TaskStatus } from '../../domain/run/progress.ts';
import { groupTasks, type Unit } from '../../domain/run/units.ts';
import type { RunEnvironment } from '../environment.ts';
import { judgeUnit } from '../judge/judge.ts';
import { createScrubbedFeedback, diagnoseRejection, listLessons, type Rejection } from './diagnose.ts';
import { buildCommit } from './implement.ts';
import { adoptPlan } from './plan.ts';

const MAX_UNIT_RETRIES = 1;

/** Builds the current attempt, one commit per unit. A single unit is covered by the attempt's own verdict. */
export async function buildUnits(environment: RunEnvironment, scope: string): Promise<void> {
  const { emit, getProgress, project, run } = environment;
  const { plan } = getProgress();
  if (plan) adoptPlan(environment, plan);
  const units = plan ? groupTasks(plan, project.docs).units : [];
  if (plan && units.length === 0) throw new EscalationError({ code: 'only_follow_ups' });

  if (units.length > 1) {
    for (const [index, unit] of units.entries()) {
      const completed = units.slice(0, index).flatMap(({ tasks }) => tasks);
      await buildAndJudgeUnit(environment, { unit, completed, scope: `${scope}, unit ${index + 1}` });
    }
    emit({ kind: 'workReplaced', work: { title: run.spec.request.title } });
  } else {
    const [unit] = units;
    const { priorFeedback } = getCurrentAttempt(getProgress());
    setUnitStatus(environment, unit, 'building');
    await buildCommit(environment, { scope, ...priorFeedback, docsOnly: unit?.type === 'docs' });
    setUnitStatus(environment, unit, 'done');
  }

  const { commits, summary } = getCurrentAttempt(getProgress());
  if (commits.length > 0 && commits.at(-1)?.tree !== environment.baseTree) return;
  emit({ kind: 'workReplaced', work: { commits: [] } });
  throw new EscalationError({ code: 'builder_changed_nothing', output: summary });
}

/** Builds and judges `unit`, and rebuilds it once after a rejection. A second rejection escalates. */
async function buildAndJudgeUnit(
  environment: RunEnvironment,
  { unit, completed, scope: unitScope }: { unit: Unit; completed: Task[]; scope: string },
): Promise<void> {
  const { emit, getProgress, run } = environment;
  const { commits, summary, priorFeedback } = getCurrentAttempt(getProgress());
  const from = commits.at(-1)?.tree ?? environment.baseTree;
  const assignment = { unit: { tasks: unit.tasks, completed }, docsOnly: unit.type === 'docs' };
  const rejections = new Map<string, Rejection>();
  let { feedback } = priorFeedback;
  for (let retry = 0; ; retry++) {
    const scope = `${unitScope}, try ${retry + 1}`;
    const lessons = listLessons(environment);
    setUnitStatus(environment, unit, 'building');
    const tree = (await buildCommit(environment, { scope, feedback, lessons, ...assignment })).commit?.tree ?? from;

    setUnitStatus(environment, unit, 'reviewing');
    const verdict = await judgeUnit(environment, { from, tree, unit });
    if (verdict.readiness !== 'FAIL') return setUnitStatus(environment, unit, 'done');

    feedback = await createScrubbedFeedback(environment, from, verdict);
    const remainingRetries = MAX_UNIT_RETRIES - retry;
    const input = { scope, from, verdict, lessons, remainingRetries, previous: rejections.get(tree) };
    const { lesson, decision } = await diagnoseRejection(environment, input);
    rejections.set(tree, { verdict, lesson });
    if (decision.kind === 'escalate') {
      setUnitStatus(environment, unit, 'rejected');
      emit({ kind: 'workReplaced', work: { title: run.spec.request.title } });
      emit({ kind: 'attemptJudged', verdict });
      emit({ kind: 'attemptRejected', feedback, lesson });
      throw new EscalationError(decision.details);
    }
    emit({ kind: 'workReplaced', work: { commits, summary } });
  }
}

function setUnitStatus({ emit }: RunEnvironment, unit: Unit | undefined, status: TaskStatus): void {
  emit({ kind: 'tasksUpdated', taskIds: unit?.tasks.map(({ id }) => id) ?? [], status });
}
