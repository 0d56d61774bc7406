import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { CheckRunner } from '../checks/check-runner.ts';
import { type EscalationDetails, EscalationError } from '../domain/run/escalation.ts';
import type { PinnedBase } from '../domain/run/progress.ts';
import { detectUpdatedSetup } from '../ecosystems/detect-project.ts';
import { isBuildOutput, isManifest } from '../ecosystems/manifests.ts';
import { findMissingProgram } from '../ecosystems/missing-program.ts';
import { truncateStart } from '../text/truncate.ts';
import type { SetupFailure } from '../workspace/build-snapshot.ts';
import type { Snapshot, SnapshotResult } from '../workspace/snapshot.ts';
import type { RunContext } from './engine/context.ts';
import { defineStep } from './engine/step.ts';
import { createTreeReader } from './repository-profile.ts';

type SnapshotSource = RunContext &
  Pick<CheckRunner, 'project' | 'mirror' | 'baseTree' | 'getChange'> & { base: PinnedBase };

type SetupContext = SnapshotSource & { getBaseSnapshot: () => Promise<Snapshot> };

const LIST_UNTRACKED_COMMAND = 'git ls-files --others --directory --no-empty-directory';
const LIST_TIMEOUT_MS = 5 * 60_000;
const MAX_OUTPUT_BYTES = 4_000;
const NETWORK_ERROR =
  /ECONNRESET|ECONNREFUSED|ETIMEDOUT|EAI_AGAIN|ENOTFOUND|\bE5\d\d\b|\b50[234]\b.*(?:gateway|unavailable)|timed out/i;

/** Returns whether setup generated files from the source. Those would be stale on any other tree. */
const setUpBase = defineStep({
  getName: () => 'set up',
  phase: 'setting_up',
  schema: z.boolean(),
  async run({ getBaseSnapshot }: SetupContext, { setup }: { commit: string; setup: string | null }) {
    const snapshot = await getBaseSnapshot();
    if (setup === null) return false;
    const workspace = await snapshot.openWorkspace(randomUUID());
    const { output } = await workspace
      .exec(LIST_UNTRACKED_COMMAND, { timeoutMs: LIST_TIMEOUT_MS })
      .finally(() => workspace.dispose());
    return output.split('\n').filter(Boolean).some(isBuildOutput);
  },
});

/** Returns the command and its output if `setup` fails on `tree`, and null if it succeeds. */
const setUpTree = defineStep({
  getName: ({ tree }) => `set up ${tree}`,
  phase: 'checking',
  schema: z.string().nullable(),
  async run({ getBaseSnapshot }: SetupContext, { tree, setup }: { tree: string; setup: string }) {
    const result = await (await getBaseSnapshot()).deriveSnapshot(tree, setup);
    if (result.kind === 'ready') return null;
    // A network failure is no evidence against the change, so it must not become a rejection.
    if (result.refusedHosts.length > 0 || NETWORK_ERROR.test(result.output))
      throw new EscalationError(classifySetupFailure(result, setup));
    return formatSetupOutput(result, setup);
  },
});

/** Runs setup on the base, and returns the functions that give the snapshot of any tree built on it. */
export async function prepareSnapshots(
  source: SnapshotSource,
): Promise<Pick<CheckRunner, 'findSetupFailure'> & { getSnapshot: (tree: string) => Promise<Snapshot> }> {
  const { run, services, signal, project, mirror, baseTree } = source;
  const { commit } = source.base;
  const { setup, env } = project;
  let baseSnapshot: Promise<Snapshot> | undefined;
  const getBaseSnapshot = (): Promise<Snapshot> =>
    (baseSnapshot ??= services.workspaceManager
      .prepareBase({ repositoryKey: run.subject.repository.id, runId: run.id, commit, setup, env, signal })
      .then((result) => unwrapSnapshot(result, setup)));
  const context = { ...source, getBaseSnapshot };
  const setupBuildsSource = await setUpBase(context, { commit, setup });

  /** The setup command that `tree` needs on top of the base's, if any. */
  async function findSetupCommand(tree: string): Promise<string | null> {
    if (tree === baseTree) return null;
    const { files } = await source.getChange(baseTree, tree);
    if (!files.some(({ path, oldPath }) => isManifest(path) || isManifest(oldPath)))
      return setupBuildsSource ? setup : null;
    if (run.spec.projectOverrides.setup !== undefined) return setup;
    return detectUpdatedSetup(createTreeReader(mirror, tree), setup);
  }

  return {
    async getSnapshot(tree) {
      const base = await getBaseSnapshot();
      if (tree === baseTree) return base;
      const result = await base.deriveSnapshot(tree, await findSetupCommand(tree));
      return unwrapSnapshot(result.kind === 'ready' ? result : await base.deriveSnapshot(tree), null);
    },
    async findSetupFailure(tree) {
      const command = await findSetupCommand(tree);
      return command === null ? null : setUpTree(context, { tree, setup: command });
    },
  };
}

export function classifySetupFailure(failure: SetupFailure, setup: string | null): EscalationDetails {
  const output = formatSetupOutput(failure, setup);
  const program = findMissingProgram(failure.output);
  if (program) return { code: 'setup_program_missing', program, output };
  if (failure.refusedHosts.length > 0) return { code: 'setup_hosts_refused', hosts: failure.refusedHosts, output };
  return { code: NETWORK_ERROR.test(failure.output) ? 'setup_network_failed' : 'setup_command_failed', output };
}

function formatSetupOutput({ output }: SetupFailure, setup: string | null): string {
  return `$ ${setup}\n${truncateStart(output.trim(), MAX_OUTPUT_BYTES)}`;
}

function unwrapSnapshot(result: SnapshotResult, setup: string | null): Snapshot {
  if (result.kind === 'failed') throw new EscalationError(classifySetupFailure(result, setup));
  return result.snapshot;
}
