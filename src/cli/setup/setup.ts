import { readGitHubApiUrl } from '../../config/environment/app.ts';
import { ENV_FILE } from '../../config/environment/env-file.ts';
import { readEnvironment } from '../../config/environment/environment.ts';
import { SettingError } from '../../config/environment/setting-error.ts';
import { getInstallUrl } from '../../github/api/registration.ts';
import { startRegistrationServer } from './registration-server.ts';
import { assertEnvFileWritable, renderEnvFile, saveEnvFile } from './save-env-file.ts';
import { type AddressOptions, resolveWebhookAddress } from './webhook-address.ts';

export interface SetupOptions extends AddressOptions {
  org?: string;
}

/** Registers the App through GitHub's manifest flow and saves its credentials. Returns the exit code. */
export async function runSetup(options: SetupOptions): Promise<number> {
  assertEnvFileWritable();
  const env = readEnvironment({ withFile: false });
  const [apiUrl, organization] = [readGitHubApiUrl(env), parseOrganization(options)];
  const webhookAddress = await resolveWebhookAddress(options, env);
  const server = await startRegistrationServer({ apiUrl, organization, webhookUrl: webhookAddress.url });
  const { port } = new URL(server.link);
  console.log(`Open this in a browser that is signed in to GitHub:\n\n  ${server.link}\n`);
  console.log(`From another machine, first run: ssh -L ${port}:127.0.0.1:${port} THIS-MACHINE\n`);

  const app = await server.registered;
  const saveError = saveEnvFile(
    renderEnvFile({
      APP_ID: String(app.id),
      PRIVATE_KEY: Buffer.from(app.pem).toString('base64'),
      WEBHOOK_SECRET: app.webhook_secret ?? undefined,
      WEBHOOK_PROXY_URL: webhookAddress.relayed ? webhookAddress.url : undefined,
      GITHUB_API_URL: env.GITHUB_API_URL,
      ANTHROPIC_API_KEY: env.ANTHROPIC_API_KEY,
      ANTHROPIC_BASE_URL: env.ANTHROPIC_BASE_URL,
    }),
  );
  if (saveError === null) console.log(`Registered ${app.slug}, and wrote ${ENV_FILE}, which only you can read.`);
  else console.error(saveError);
  const steps = [
    `Install the App on your repositories: ${getInstallUrl(app)}`,
    ...(env.ANTHROPIC_API_KEY ? [] : [`Put your ANTHROPIC_API_KEY in ${ENV_FILE}.`]),
    'Run `mulligan doctor`, then `mulligan serve`.',
    'Give an issue the label `build`, or comment /build on it.',
  ];
  console.log(`\n${steps.map((step, index) => `${index + 1}. ${step}`).join('\n')}`);
  await server.close();
  return saveError === null ? 0 : 1;
}

/** Accepts `org` as a login, an @mention or the URL of the organization's page. */
function parseOrganization({ org }: SetupOptions): string | null {
  if (org === undefined) return null;
  const name = /^(?:@|https?:\/\/[^/]+\/(?:orgs\/)?)?([a-z\d][\w-]*)\/?$/i.exec(org.trim())?.[1];
  if (name === undefined)
    throw new SettingError(`--org is "${org}". Give the organization's name as it stands in its address on GitHub.`);
  return name;
}
