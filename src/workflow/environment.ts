import type { PromptContext } from '../agents/roles/prompt-sections.ts';
import { type CheckCommand, CheckExecution, type CheckRunner } from '../checks/check-runner.ts';
import type { Change } from '../domain/change.ts';
import type { PinnedBase } from '../domain/run/progress.ts';
import { createShortId } from '../text/short-id.ts';
import { truncateStart } from '../text/truncate.ts';
import type { Snapshot } from '../workspace/snapshot.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { getMirror } from './commits.ts';
import type { RunContext } from './engine/context.ts';
import { defineStep } from './engine/step.ts';
import { defineWorkspaceStep } from './engine/workspace-step.ts';
import { inspectRepository, RepositoryProfile } from './repository-profile.ts';
import { prepareSnapshots } from './snapshots.ts';

/** A run's context after its base is set up, with the means to inspect and run any tree built on that base. */
export interface RunEnvironment extends RunContext, RepositoryProfile, CheckRunner {
  base: PinnedBase;
  promptContext: PromptContext;
  /** If setup fails on `tree`, the snapshot has the base's dependencies, so that an agent can still work in it. */
  getSnapshot(this: void, tree: string): Promise<Snapshot>;
}

type CommandInput = CheckCommand & { tree: string; repetition: number };

const MAX_OUTPUT_BYTES = 16_000;
const MAX_MODIFIED_FILES = 20;

const inspectBase = defineStep({
  getName: () => 'inspect repository',
  phase: 'setting_up',
  schema: RepositoryProfile,
  run: async (context: RunContext, commit: string) =>
    inspectRepository(await getMirror(context), commit, context.run.spec.projectOverrides),
});

const executeCommand = defineWorkspaceStep({
  getName: ({ tree, run, repetition }: CommandInput) =>
    `run ${createShortId(run)} on ${tree}, repetition ${repetition}`,
  phase: 'checking',
  schema: CheckExecution,
  discardOnRestart: true,
  async run(_: RunEnvironment, input: CommandInput, workspace) {
    const { output, ms, ...outcome } = await workspace.exec(input.run, { timeoutMs: input.timeoutMinutes * 60_000 });
    return {
      ...outcome,
      output: truncateStart(output, MAX_OUTPUT_BYTES),
      seconds: ms / 1000,
      modifiedFiles: (await workspace.listModifiedFiles()).slice(0, MAX_MODIFIED_FILES),
      reportFiles: await readReportFiles(workspace, input.reportPaths ?? []),
    };
  },
});

/** Detects the project at `base.commit` and runs its setup. Throws `EscalationError` if setup fails. */
export async function openEnvironment(context: RunContext, base: PinnedBase): Promise<RunEnvironment> {
  const { request, directive } = context.run.spec;
  context.emit({ kind: 'basePinned', base });
  const mirror = await getMirror(context);
  if (!(await mirror.hasCommit(base.commit))) await context.forge.fetchRef(base.commit);
  const profile = await inspectBase(context, base.commit);

  const changes = new Map<string, Promise<Change>>();
  function getChange(from: string, to: string): Promise<Change> {
    const change = changes.get(`${from}..${to}`) ?? mirror.compare(from, to);
    changes.set(`${from}..${to}`, change);
    return change;
  }

  const source = { ...context, ...profile, base, mirror, getChange };
  const environment: RunEnvironment = {
    ...source,
    ...(await prepareSnapshots(source)),
    promptContext: { request, instructions: directive.instructions, guide: profile.guide },
    async runCommand(tree, { run, timeoutMinutes, reportPaths }, repetition = 1) {
      const output = await environment.findSetupFailure(tree);
      if (output === null) return executeCommand(environment, { tree, run, timeoutMinutes, reportPaths, repetition });
      return {
        exitCode: null,
        timedOut: false,
        output,
        firstFailure: '',
        seconds: 0,
        modifiedFiles: [],
        reportFiles: (reportPaths ?? []).map((path) => ({ path, error: 'The setup command failed.' })),
      };
    },
  };
  return environment;
}

function readReportFiles(workspace: Workspace, paths: string[]): Promise<CheckExecution['reportFiles']> {
  return Promise.all(
    paths.map(async (path) => {
      const result = await workspace.readFile(path);
      if (result.kind === 'file') return { path, text: result.bytes.toString() };
      return { path, error: result.kind === 'error' ? result.message : `${path} is a directory.` };
    }),
  );
}
