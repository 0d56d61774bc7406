import { listEvaluations } from '../domain/run/progress.ts';
import type { Run } from '../domain/run/run.ts';
import { renderPlanDetail, renderPlanJson } from './plan.ts';
import { renderReadinessReport } from './readiness.ts';

/** Returns the content of each artifact by file name. Artifacts are never committed. */
export function renderArtifacts({ progress }: Run): Record<string, string> {
  const verdict = listEvaluations(progress).findLast((evaluation) => evaluation.verdict)?.verdict;
  return {
    ...(progress.plan && {
      'tasks.json': renderPlanJson(progress.plan, progress.tasks),
      'tasks.md': `# Plan\n\n${renderPlanDetail(progress.plan, progress.tasks)}\n`,
    }),
    ...(verdict && { 'build-readiness.md': renderReadinessReport(verdict) }),
  };
}
