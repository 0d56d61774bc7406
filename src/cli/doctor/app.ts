import { isSmeeUrl, readAppCredentials, readRelayUrl } from '../../config/environment/app.ts';
import type { Environment } from '../../config/environment/environment.ts';
import { createLogger } from '../../config/environment/logger.ts';
import { getServedAccounts, readAllowedAccounts } from '../../config/environment/server.ts';
import { type AppInspection, inspectApp } from '../../github/api/inspect.ts';
import { getInstallUrl } from '../../github/api/registration.ts';
import { WEBHOOK_PATH } from '../../github/webhooks/listener.ts';
import { connectApp } from '../../server/connect-app.ts';
import { type AppManifest, readAppManifest } from '../app-manifest.ts';
import { type DiagnosticReporter, reportErrors } from './reporter.ts';

const PERMISSION_LEVELS = ['read', 'write', 'admin'];

/** Checks that GitHub accepts the private key and that the App's registration matches `app.yml`. */
export async function checkApp(report: DiagnosticReporter, env: Environment): Promise<void> {
  const inspection = await reportErrors(report, 'App', async () =>
    inspectApp(await connectApp(readAppCredentials(env), createLogger({}, 'silent'))),
  );
  if (inspection === null) return;
  const manifest = readAppManifest();
  report('ok', 'App', `GitHub accepts the key of ${inspection.registration.slug}.`);
  checkPermissions(report, inspection, manifest);
  checkEvents(report, inspection, manifest);
  await reportErrors(report, 'webhook', () => checkWebhook(report, inspection, readRelayUrl(env)));
  checkInstallations(report, inspection, manifest, readAllowedAccounts(env));
}

/** Formats the entries of `permissions` whose level is higher than in `baseline`. Empty if there are none. */
function formatExcessPermissions(permissions: Record<string, string>, baseline: Record<string, string>): string {
  return Object.entries(permissions)
    .filter(([name, level]) => PERMISSION_LEVELS.indexOf(level) > PERMISSION_LEVELS.indexOf(baseline[name] ?? ''))
    .map(([name, level]) => `${name}: ${level}`)
    .join(', ');
}

function checkPermissions(
  report: DiagnosticReporter,
  { registration, settingsPage }: AppInspection,
  manifest: AppManifest,
): void {
  const missing = formatExcessPermissions(manifest.default_permissions, registration.permissions);
  const excess = formatExcessPermissions(registration.permissions, manifest.default_permissions);
  const permissionsUrl = `${settingsPage}/permissions`;
  if (missing) report('FAIL', 'permissions', `The App lacks ${missing}. Grant that at ${permissionsUrl}`);
  if (excess) report('warn', 'permissions', `Mulligan does not need ${excess}. Take that away at ${permissionsUrl}`);
  if (!missing && !excess) report('ok', 'permissions', 'Those that Mulligan needs, and no more.');
}

function checkEvents(
  report: DiagnosticReporter,
  { registration, settingsPage }: AppInspection,
  manifest: AppManifest,
): void {
  const missing = manifest.default_events.filter((event) => !registration.events.includes(event)).join(', ');
  if (missing) report('FAIL', 'events', `The App is not sent ${missing}. Subscribe at ${settingsPage}/permissions`);
  else report('ok', 'events', 'All that Mulligan needs.');
}

function checkWebhook(report: DiagnosticReporter, inspection: AppInspection, proxyUrl: string | null): void {
  const { hook, lastDelivery, settingsPage } = inspection;
  const url = hook?.url?.replace(/\/+$/, '') ?? '';
  const reportFailure = (text: string): void => report('FAIL', 'webhook', text);
  if (url === '') return reportFailure(`The App has no webhook. Switch it on and give its address at ${settingsPage}`);
  if (proxyUrl !== null && url !== proxyUrl)
    return reportFailure(
      `GitHub does not send webhooks to WEBHOOK_PROXY_URL. Unset that, or give it as the address at ${settingsPage}`,
    );
  if (proxyUrl === null && isSmeeUrl(url))
    return reportFailure(
      `GitHub sends webhooks to smee.io. Set WEBHOOK_PROXY_URL to the address shown at ${settingsPage}`,
    );
  if (proxyUrl === null && !url.endsWith(WEBHOOK_PATH))
    return reportFailure(`GitHub sends webhooks to ${url}. Make that end in ${WEBHOOK_PATH} at ${settingsPage}`);
  if (lastDelivery?.status_code === 401)
    return reportFailure(
      `The last webhook, at ${lastDelivery.delivered_at}, was refused. Set the secret at ${settingsPage} to WEBHOOK_SECRET.`,
    );
  const target = proxyUrl === null ? url : 'WEBHOOK_PROXY_URL';
  if (lastDelivery === null || (lastDelivery.status_code >= 200 && lastDelivery.status_code < 300))
    return report('ok', 'webhook', `GitHub sends webhooks to ${target}`);
  report(
    'warn',
    'webhook',
    `The last webhook, at ${lastDelivery.delivered_at}, did not arrive (${lastDelivery.status}). Start \`mulligan serve\`, and check that ${target} leads to its HOST and PORT.`,
  );
}

function checkInstallations(
  report: DiagnosticReporter,
  inspection: AppInspection,
  manifest: AppManifest,
  configuredAccounts: string[],
): void {
  const { registration, installations } = inspection;
  if (installations.length === 0)
    report('FAIL', 'installation', `The App is installed nowhere. Install it at ${getInstallUrl(registration)}`);
  const servedLogins = getServedAccounts(configuredAccounts, registration);
  for (const { account, permissions, suspended_at, html_url } of installations) {
    const login = account?.login ?? 'An enterprise';
    const unapprovedPermissions = formatExcessPermissions(manifest.default_permissions, permissions);
    if (!servedLogins.has(login.toLowerCase()))
      report('warn', 'installation', `${login} is ignored. To serve it, add it to ALLOWED_ACCOUNTS.`);
    else if (suspended_at !== null)
      report('FAIL', 'installation', `${login} has suspended the App. Undo that at ${html_url}`);
    else if (unapprovedPermissions)
      report(
        'FAIL',
        'installation',
        `${login} has not approved ${unapprovedPermissions}. Once the App asks for it, approve it at ${html_url}`,
      );
    else report('ok', 'installation', `Installed for ${login}.`);
  }
}
