import type { Logger } from 'pino';
import type { ModelClient } from '../agents/client/model-client.ts';
import type { SpendLimit } from '../domain/run/budget.ts';
import type { Store } from '../store/store.ts';
import type { WorkspaceManager } from '../workspace/workspace-manager.ts';
import type { ForgeFactory } from './forge.ts';

/** The dependencies shared by all runs in this process. */
export interface Services {
  store: Store;
  workspaceManager: WorkspaceManager;
  modelClient: ModelClient;
  createForge: ForgeFactory;
  log: Logger;
  spendLimit: SpendLimit;
}
