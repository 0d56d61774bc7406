import type { Selectable, Updateable } from 'kysely';
import { type ProgressEvent, reduceProgress } from '../../domain/run/progress-events.ts';
import { INITIAL_PROGRESS, listEvaluations, type Progress } from '../../domain/run/progress.ts';
import { countSpentAttempts } from '../../domain/run/result.ts';
import { type FinalStatus, Run } from '../../domain/run/run.ts';
import type { RunSpec } from '../../domain/run/spec.ts';
import { getSubjectKey, type Subject } from '../../domain/subject.ts';
import { type Claim, updateClaimedRun } from '../claim.ts';
import type { Database, RunsTable } from '../schema.ts';

export interface OpenRun {
  id: string;
  status: Run['status'];
  subject: Subject;
}

export interface ClaimedRun extends Claim, Pick<RunsTable, 'crashes' | 'workflow' | 'hostId'> {}

export class RunStore {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Throws if the subject already has an active run. */
  async create(id: string, subject: Subject, spec: RunSpec): Promise<void> {
    const { repository } = subject;
    const { latest } = await this.#database
      .selectFrom('runs')
      .select((expression) => expression.fn.max<number | null>('createdAt').as('latest'))
      .where('subjectKey', '=', getSubjectKey(subject))
      .executeTakeFirstOrThrow();
    await this.#database
      .insertInto('runs')
      .values({
        id,
        subjectKey: getSubjectKey(subject),
        repositoryId: repository.id,
        repositoryName: `${repository.owner}/${repository.name}`,
        installationId: repository.installationId,
        subjectKind: subject.kind,
        subjectNumber: subject.number,
        title: spec.request.title,
        job: spec.job.kind,
        ...toProgressColumns('queued', INITIAL_PROGRESS),
        epoch: 0,
        crashes: 0,
        synced: 0,
        storedBytes: 0,
        costUsd: 0,
        agentMs: 0,
        threads: 0,
        // A subject's runs are ordered by this, and another machine's clock may be ahead.
        createdAt: Math.max(Date.now(), (latest ?? 0) + 1),
        subject: JSON.stringify(subject),
        spec: JSON.stringify(spec),
      })
      .execute();
  }

  async find(id: string): Promise<Run | null> {
    const row = await this.#database.selectFrom('runs').selectAll().where('id', '=', id).executeTakeFirst();
    return row ? parseRun(row) : null;
  }

  async get(id: string): Promise<Run> {
    const run = await this.find(id);
    if (!run) throw new Error(`Run ${id} not found.`);
    return run;
  }

  /** Oldest first. */
  async listBySubject(subjectKey: string): Promise<Run[]> {
    const query = this.#database.selectFrom('runs').selectAll().where('subjectKey', '=', subjectKey);
    return (await query.orderBy('createdAt').execute()).map(parseRun);
  }

  /** Lists the runs that are active, or whose final status is not yet synced to the forge. Oldest first. */
  async listOpen(): Promise<OpenRun[]> {
    const query = this.#database.selectFrom('runs').select(['id', 'status', 'subject']);
    return (await query.where('synced', '=', 0).orderBy('createdAt').execute()).map(parseOpenRun);
  }

  /** Lists the ended runs whose last sync failed and whose `resyncAt` has passed. */
  async listDueForResync(): Promise<OpenRun[]> {
    const query = this.#database.selectFrom('runs').select(['id', 'status', 'subject']);
    return (await query.where('resyncAt', '<=', Date.now()).execute()).map(parseOpenRun);
  }

  async countActive(repositoryId: string): Promise<number> {
    const { count } = await this.#database
      .selectFrom('runs')
      .select((expression) => expression.fn.countAll().as('count'))
      .where('endedAt', 'is', null)
      .where('repositoryId', '=', repositoryId)
      .executeTakeFirstOrThrow();
    return Number(count);
  }

  /** Claims the run and invalidates any earlier claim. Returns null if the run has ended. */
  async claim(id: string): Promise<ClaimedRun | null> {
    const row = await this.#database
      .updateTable('runs')
      .set((expression) => ({
        status: 'running',
        epoch: expression('epoch', '+', 1),
        crashes: expression('crashes', '+', 1),
      }))
      .where('id', '=', id)
      .where('endedAt', 'is', null)
      .returning(['epoch', 'crashes', 'workflow', 'hostId'])
      .executeTakeFirst();
    return row ? { ...row, runId: id, crashes: row.crashes - 1 } : null;
  }

  async isClaimCurrent(claim: Claim): Promise<boolean> {
    const query = this.#database.selectFrom('runs').select('epoch').where('id', '=', claim.runId);
    return (await query.executeTakeFirst())?.epoch === claim.epoch;
  }

  /** Requeues the run without counting a crash. Returns false if the claim is stale. */
  async releaseClaim({ runId, epoch }: Claim): Promise<boolean> {
    const { numUpdatedRows } = await this.#database
      .updateTable('runs')
      .set((expression) => ({ status: 'queued', epoch: expression('epoch', '+', 1), crashes: 0 }))
      .where('id', '=', runId)
      .where('epoch', '=', epoch)
      .where('endedAt', 'is', null)
      .executeTakeFirstOrThrow();
    return numUpdatedRows > 0n;
  }

  async saveProgress(claim: Claim, progress: Progress): Promise<void> {
    await updateClaimedRun(this.#database, claim, toProgressColumns('running', progress), { madeProgress: false });
  }

  async end(claim: Claim, finalStatus: FinalStatus, progress: Progress): Promise<void> {
    await updateClaimedRun(this.#database, claim, { ...toProgressColumns(finalStatus, progress), endedAt: Date.now() });
  }

  /** Increments the epoch, which stops the run's worker on any host. Returns false if the run had already ended. */
  async cancel(id: string, cancelledBy: string): Promise<boolean> {
    return this.#database.transaction().execute(async (transaction) => {
      const row = await transaction
        .updateTable('runs')
        .set((expression) => ({ epoch: expression('epoch', '+', 1), status: 'cancelled', endedAt: Date.now() }))
        .where('id', '=', id)
        .where('endedAt', 'is', null)
        .returningAll()
        .executeTakeFirst();
      if (!row) return false;
      const note = { kind: 'cancelled', by: cancelledBy } as const;
      const progress = reduceProgress(parseRun(row).progress, { kind: 'stopped', note });
      await transaction
        .updateTable('runs')
        .set(toProgressColumns('cancelled', progress))
        .where('id', '=', id)
        .execute();
      return true;
    });
  }

  /** Applies `event` to a run that has ended, and replaces its status if `status` is given. */
  async amendEndedRun(id: string, event: ProgressEvent, status?: FinalStatus): Promise<void> {
    const run = await this.get(id);
    await this.#updateEnded(id, toProgressColumns(status ?? run.status, reduceProgress(run.progress, event)));
  }

  /** Records that an ended run was synced to the forge. If the sync failed, `resyncAt` is the time to retry. */
  async markSynced(id: string, resyncAt: number | null = null): Promise<void> {
    await this.#updateEnded(id, { synced: 1, resyncAt });
  }

  async #updateEnded(id: string, values: Updateable<RunsTable>): Promise<void> {
    await this.#database
      .updateTable('runs')
      .set(values)
      .where('id', '=', id)
      .where('endedAt', 'is not', null)
      .execute();
  }
}

type ProgressColumns = Pick<RunsTable, 'status' | 'phase' | 'reason' | 'attempts' | 'pullRequestNumber' | 'progress'>;

export function toProgressColumns(status: Run['status'], progress: Progress): ProgressColumns {
  return {
    status,
    phase: progress.phase,
    reason: progress.escalation?.reason ?? null,
    attempts: countSpentAttempts({ status, progress }),
    pullRequestNumber:
      listEvaluations(progress).findLast(({ pullRequestNumber }) => pullRequestNumber !== null)?.pullRequestNumber ??
      null,
    progress: JSON.stringify(progress),
  };
}

function parseOpenRun({ id, status, subject }: Pick<RunsTable, 'id' | 'status' | 'subject'>): OpenRun {
  return { id, status, subject: Run.shape.subject.parse(JSON.parse(subject)) };
}

function parseRun(row: Selectable<RunsTable>): Run {
  const [subject, spec, progress]: unknown[] = [row.subject, row.spec, row.progress].map((json) => JSON.parse(json));
  return Run.parse({ ...row, subject, spec, progress });
}
