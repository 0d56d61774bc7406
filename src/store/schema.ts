import type { Generated, Kysely } from 'kysely';
import type { PullRequest } from '../domain/pull-request.ts';
import type { Run } from '../domain/run/run.ts';

// Times are epoch milliseconds and flags are 0 or 1: libsql aborts the process on a bound boolean.
type Flag = 0 | 1;
type Json = string;

export interface CommandsTable {
  seq: Generated<number>;
  id: string;
  subjectKey: string;
  /** `deferred`: waiting for the active run to end. `applied`: executed, but the response is not yet sent. */
  state: 'pending' | 'deferred' | 'applied' | 'done';
  authorized: Flag;
  receivedAt: number;
  command: Json;
  /** Saved before it is executed, so that a restart resumes the same decision. */
  decision: Json | null;
  response: Json | null;
}

export interface RunsTable {
  id: string;
  subjectKey: string;
  repositoryId: string;
  repositoryName: string;
  installationId: string;
  subjectKind: Run['subject']['kind'];
  subjectNumber: number;
  title: string;
  job: Run['spec']['job']['kind'];
  status: Run['status'];
  phase: string;
  reason: string | null;
  attempts: number;
  /** The run's newest pull request. */
  pullRequestNumber: number | null;
  /** The fencing token, incremented on claim, release and cancel. Only a claim with this value may write. */
  epoch: number;
  /** The number of claims since the run last saved a checkpoint or a turn, or was released. */
  crashes: number;
  /** The `WORKFLOW_VERSION` that wrote the run's checkpoints. */
  workflow: number | null;
  /** Identifies the data directory and the host boot that hold the run's workspaces. */
  hostId: string | null;
  /** Whether the run's final status has been synced to the forge. */
  synced: Flag;
  /** The time at which to retry a failed sync. */
  resyncAt: number | null;
  /** The total size of the run's transcripts and checkpoints. */
  storedBytes: number;
  costUsd: number;
  agentMs: number;
  threads: number;
  createdAt: number;
  endedAt: number | null;
  subject: Json;
  spec: Json;
  progress: Json;
}

export interface ThreadsTable {
  id: string;
  runId: string;
  step: string;
  role: string;
  createdAt: number;
  /** The thread used a workspace on a previous host, so it cannot be resumed. */
  workspaceLost: Flag;
  setup: Json;
}

export interface TurnsTable {
  threadId: string;
  position: number;
  kind: string;
  turn: Json;
}

export interface Tables {
  version: { version: number };
  commands: CommandsTable;
  runs: RunsTable;
  steps: { runId: string; name: string; value: Json };
  threads: ThreadsTable;
  turns: TurnsTable;
  blobs: { subjectKey: string; id: string; base64: string; createdAt: number };
  pullRequests: PullRequest;
  spending: { installationId: string; day: string; usd: number };
  publications: { key: string; remoteId: string | null; digest: string | null; writtenAt: number };
  writes: { id: string; installationId: string; at: number };
  leases: { name: string; holder: string; expiresAt: number };
}

export type Database = Kysely<Tables>;
export type Engine = 'sqlite' | 'postgres';
