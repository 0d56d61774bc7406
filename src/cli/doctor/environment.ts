import { statSync } from 'node:fs';
import { closest, distance } from 'fastest-levenshtein';
import { ModelClient } from '../../agents/client/model-client.ts';
import { readAdminSettings } from '../../config/environment/admin.ts';
import { ENV_FILE } from '../../config/environment/env-file.ts';
import { type Environment, readEnvFile } from '../../config/environment/environment.ts';
import { readHostSettings } from '../../config/environment/host.ts';
import { createLogger } from '../../config/environment/logger.ts';
import { readModelSettings } from '../../config/environment/model.ts';
import { readDatabaseUrl, readOptionalSettings } from '../../config/environment/server.ts';
import { openStore } from '../../store/store.ts';
import { getErrorMessage } from '../../text/error-message.ts';
import { WorkspaceManager } from '../../workspace/workspace-manager.ts';
import { readPackageFile } from '../package-files.ts';
import { type DiagnosticReporter, reportErrors } from './reporter.ts';

const COMPOSE_SETTING_PATTERN = /^(?:COMPOSE|POSTGRES)_/;

export async function checkSettings(report: DiagnosticReporter, env: Environment): Promise<void> {
  const savedNames = Object.keys(readEnvFile());
  const knownNames: string[] = readPackageFile('.env.example').match(/(?<=^(?:# )?)[A-Z_]+(?==)/gm) ?? [];
  for (const name of savedNames.filter(
    (savedName) => !knownNames.includes(savedName) && !COMPOSE_SETTING_PATTERN.test(savedName),
  )) {
    const closestName = closest(name, knownNames);
    const fix =
      distance(name, closestName) <= 3
        ? `Is it meant to be ${closestName}?`
        : 'If Node needs it, set it in the environment.';
    report('warn', 'settings', `Mulligan does not read ${name} from ${ENV_FILE}. ${fix}`);
  }
  if (savedNames.length > 0 && (statSync(ENV_FILE).mode & 0o044) !== 0)
    report('warn', 'settings', `Other users can read ${ENV_FILE}. Run: chmod 600 ${ENV_FILE}`);
  await reportErrors(report, 'settings', () => {
    // Each of these calls throws on an invalid setting.
    createLogger(env, 'silent');
    const { host, port, spendLimit } = readOptionalSettings(env);
    readAdminSettings(env);
    report(
      'ok',
      'settings',
      `Listens on ${host}:${port}. Spends at most $${spendLimit.usd} a run and $${spendLimit.dailyUsd} a day.`,
    );
  });
}

export async function checkModels(report: DiagnosticReporter, env: Environment): Promise<void> {
  const settings = await reportErrors(report, 'models', () => readModelSettings(env));
  if (settings === null) return;
  const modelClient = new ModelClient(settings);
  for (const [tier, { id }] of Object.entries(settings.models)) {
    const access = await modelClient.checkAccess(id);
    switch (access.kind) {
      case 'granted':
        report('ok', `${tier} model`, id);
        break;
      case 'no_such_model':
        report(
          'FAIL',
          `${tier} model`,
          `This key has no model ${id}. Set ${tier.toUpperCase()}_MODEL to one that it has.`,
        );
        break;
      case 'key_refused':
        return report(
          'FAIL',
          'models',
          'Anthropic refuses ANTHROPIC_API_KEY. Create a new key in the Anthropic console.',
        );
      case 'failed':
        return report(
          'FAIL',
          'models',
          `${settings.baseUrl} did not answer (${getErrorMessage(access.error)}). Check the network and ANTHROPIC_BASE_URL.`,
        );
    }
  }
}

export async function checkSandbox(report: DiagnosticReporter, env: Environment): Promise<WorkspaceManager | null> {
  const workspaceManager = await reportErrors(report, 'sandbox', () => WorkspaceManager.open(readHostSettings(env)));
  if (workspaceManager?.supportsOverlay) report('ok', 'sandbox', 'bubblewrap works, with overlay workspaces.');
  else if (workspaceManager) {
    report(
      'warn',
      'sandbox',
      'Overlays do not work here, so each workspace is a full copy, which is slower. They need bubblewrap 0.11 or later, and DATA_DIR on a local disk or a volume.',
    );
  }
  return workspaceManager;
}

/** Ignores DATABASE_URL unless APP_ID is set: it may be another project's database, and `openStore` creates tables. */
export async function checkStore(report: DiagnosticReporter, env: Environment): Promise<void> {
  const { dataDir } = readHostSettings(env);
  await reportErrors(report, 'store', async () => {
    const databaseUrl = env.APP_ID ? readDatabaseUrl(env) : undefined;
    const store = await openStore({ dataDir, databaseUrl }).catch((cause: unknown) => {
      const fix = databaseUrl
        ? 'Check DATABASE_URL, and that PostgreSQL is running.'
        : 'Set DATA_DIR to a directory that this user can write.';
      throw new Error(`It does not open (${getErrorMessage(cause)}). ${fix}`, { cause });
    });
    await store.close();
    report('ok', 'store', databaseUrl ? 'PostgreSQL at DATABASE_URL.' : `SQLite in ${dataDir}`);
  });
}
