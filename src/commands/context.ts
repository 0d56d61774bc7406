import type { ConfigFile } from '../config/repository/parse.ts';
import type { Command } from '../domain/command/command.ts';
import type { SubjectHistory } from '../domain/run/subject-history.ts';
import type { Repository } from '../domain/subject.ts';
import type { Services } from '../workflow/services.ts';
import type { RemoteIssue, RepositoryClient } from './repository-client.ts';

/** A command and the state that was read to apply it. */
export interface CommandContext {
  command: Command;
  repositoryClient: RepositoryClient;
  history: SubjectHistory;
  issue: RemoteIssue;
  getConfigFiles: () => Promise<ConfigFile[]>;
}

export interface CommandServices extends Omit<Services, 'modelClient'> {
  createRepositoryClient: (repository: Repository) => RepositoryClient;
  enqueueRun: (run: { id: string; repositoryId: string }) => Promise<void>;
  /** Aborts when the server is stopping. */
  signal: AbortSignal;
}
