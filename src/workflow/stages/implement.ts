import { z } from 'zod';
import { type BuilderInput, createBuilderSpec } from '../../agents/roles/builder.ts';
import { renderOutput } from '../../agents/roles/prompt-sections.ts';
import { createErrorResult, type ToolHost } from '../../agents/tools/tool.ts';
import { runChecks } from '../../checks/checker.ts';
import { MAX_PATCH_BYTES } from '../../domain/change.ts';
import { findPolicyViolations } from '../../domain/policy/violations.ts';
import { EscalationDetails, EscalationError } from '../../domain/run/escalation.ts';
import type { Plan } from '../../domain/run/plan.ts';
import { getCurrentAttempt, StoredCommit } from '../../domain/run/progress.ts';
import { planInstall } from '../../ecosystems/install.ts';
import { PatchRejectedError } from '../../git/trees.ts';
import { joinParagraphs, renderBullets } from '../../text/paragraphs.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { formatCommitMessage, restoreTree, storeCommit } from '../commits.ts';
import { runThread } from '../engine/thread.ts';
import { defineWorkspaceStep } from '../engine/workspace-step.ts';
import type { RunEnvironment } from '../environment.ts';
import { createTreeReader } from '../repository-profile.ts';
import { getCleanedTree } from './clean.ts';

type BuildRequest = Pick<BuilderInput, 'feedback' | 'lessons' | 'unit' | 'revision'> & {
  /** The prefix of the step's name, such as `attempt 1`. */
  scope: string;
  docsOnly?: boolean;
};

type BuildInput = BuildRequest & { tree: string; plan: Plan | null };

const BuildResult = z.object({
  threadId: z.string().nullable(),
  title: z.string(),
  summary: z.string(),
  commit: StoredCommit.nullable(),
  escalation: EscalationDetails.nullable(),
});
type BuildResult = z.infer<typeof BuildResult>;

type ExtractedChange = { kind: 'tree'; tree: string } | { kind: 'forbidden'; violations: string[] };

const INSTALL_TIMEOUT_MS = 15 * 60_000;

const runBuilder = defineWorkspaceStep({
  getName: ({ scope }: BuildInput) => `${scope}: build`,
  renderedFields: ['feedback', 'lessons'],
  phase: 'building',
  schema: BuildResult,
  async run(environment: RunEnvironment, input: BuildInput, workspace, key): Promise<BuildResult> {
    const { promptContext, project, commitSubjects, conventions } = environment;
    const { directive, request } = environment.run.spec;
    const from = input.tree;
    const writableGlobs = [directive.paths, input.docsOnly ? project.docs : null].filter((globs) => globs !== null);
    const repository = { checks: project.checks, writableGlobs, commitSubjects, conventions };
    const agentSpec = createBuilderSpec({ ...input, ...repository, promptContext, tier: directive.tier });

    let threadId: string | null = null;
    let validatedChange: ExtractedChange | undefined;
    const answer = await runThread(environment, key, agentSpec, {
      tools: { workspace, install: createInstaller(environment, workspace, from) },
      onOpen: (id) => (threadId = id),
      async validate({ escalation }) {
        if (escalation) return null;
        const change = await extractChange(environment, workspace, from, writableGlobs);
        const correction = await findCorrection(environment, change, input);
        if (correction === null) validatedChange = change;
        return correction;
      },
    }).then(
      ({ title, summary, escalation }) => ({
        title,
        summary,
        escalation: escalation && ({ code: 'agent_question', ...escalation } as const),
      }),
      (error: unknown) => {
        if (!(error instanceof EscalationError)) throw error;
        return { title: '', summary: '', escalation: error.details };
      },
    );

    const change = validatedChange ?? (await extractChange(environment, workspace, from, writableGlobs));
    const result = { ...answer, threadId, title: answer.title.trim() || request.title, commit: null };
    if (change.kind === 'forbidden') {
      const violation = { code: 'forbidden_change', output: change.violations.join('\n') } as const;
      return { ...result, escalation: answer.escalation ?? violation };
    }
    if (change.tree === from) return result;
    const message = formatCommitMessage(result.title, result.summary);
    return { ...result, commit: await storeCommit(environment, { from, tree: change.tree, message }) };
  },
});

/** Runs a new builder, which adds at most one commit to the current attempt. The commit is kept even if it escalates. */
export async function buildCommit(environment: RunEnvironment, request: BuildRequest): Promise<BuildResult> {
  const progress = environment.getProgress();
  const attempt = getCurrentAttempt(progress);
  const tree = attempt.commits.at(-1)?.tree ?? (await environment.mirror.getTree(attempt.parent));
  const result = await runBuilder(environment, { ...request, tree, plan: progress.plan });
  if (result.commit) await restoreTree(environment, tree, result.commit);
  environment.emit({ kind: 'builderFinished', ...result });
  if (result.escalation) throw new EscalationError(result.escalation);
  return result;
}

/** Exports the workspace's changes as a patch, applies it in the mirror and checks the policy there. */
async function extractChange(
  { mirror, getChange }: RunEnvironment,
  workspace: Workspace,
  from: string,
  writableGlobs: string[][],
): Promise<ExtractedChange> {
  const exported = await workspace.exportPatch();
  if (exported.kind === 'too_large')
    return { kind: 'forbidden', violations: [`The change is larger than ${Math.round(MAX_PATCH_BYTES / 1e6)} MB.`] };
  try {
    const tree = await mirror.applyPatch(from, exported.patch);
    const violations = await findPolicyViolations(await getChange(from, tree), writableGlobs);
    return violations.length > 0 ? { kind: 'forbidden', violations } : { kind: 'tree', tree };
  } catch (error) {
    if (error instanceof PatchRejectedError) return { kind: 'forbidden', violations: [error.message] };
    throw error;
  }
}

/** A policy violation or a failing check goes back to the builder once, without spending an attempt. */
async function findCorrection(
  environment: RunEnvironment,
  change: ExtractedChange,
  { tree: from, unit }: BuildInput,
): Promise<string | null> {
  if (change.kind === 'forbidden')
    return `The host cannot take this change. Undo what it objects to, or escalate if the request needs it:\n${renderBullets(change.violations)}`;
  if (change.tree === from) return null;
  // A complete change is cleaned first, so that the judge can reuse this run of the checks.
  const { tree } = unit ? change : await getCleanedTree(environment, from, change.tree);
  const { blockers } = (await environment.withPhase('checking', () => runChecks(environment, tree))).envelope;
  if (blockers.length === 0) return null;
  return joinParagraphs(
    'The host ran the checks in a fresh checkout, which has none of the files that git ignores.',
    ...blockers.map(({ what, output }) => joinParagraphs(what, output && renderOutput(output))),
    'Fix the cause and answer again. You get no second correction.',
  );
}

function createInstaller({ mirror }: RunEnvironment, workspace: Workspace, tree: string): ToolHost['install'] {
  return async (request) => {
    const plan = await planInstall(createTreeReader(mirror, tree), request);
    if (plan.kind === 'refused') return createErrorResult(plan.reason);
    const options = { timeoutMs: INSTALL_TIMEOUT_MS, network: true };
    const { exitCode, output, refusedHosts } = await workspace.exec(plan.command, options);
    const refusal = refusedHosts.length > 0 && `The sandbox refused these hosts: ${refusedHosts.join(', ')}`;
    return { text: joinParagraphs(renderOutput(output), refusal), isError: exitCode !== 0 };
  };
}
