import { z } from 'zod';
import { API_VERSION, Registration } from './app.ts';
import { createOctokit } from './client.ts';
import { fetchBuffered } from './fetch.ts';

const RegisteredApp = Registration.pick({ id: true, slug: true, html_url: true }).extend({
  pem: z.string(),
  webhook_secret: z.string().nullable(),
});
export type RegisteredApp = z.infer<typeof RegisteredApp>;

/** Removes `api.` from `apiUrl` for github.com and GHE.com, and `/api/v3` for Enterprise Server. */
export function getWebUrl(apiUrl: string): string {
  const { origin, pathname } = new URL(apiUrl);
  return pathname === '/' ? origin.replace('//api.', '//') : origin;
}

/** Returns the Apps settings page of `organization`, or of the signed-in user if it is null. */
export function getAppsPageUrl(apiUrl: string, organization: string | null): string {
  return `${getWebUrl(apiUrl)}${organization === null ? '' : `/organizations/${organization}`}/settings/apps`;
}

export function getInstallUrl({ html_url }: Pick<Registration, 'html_url'>): string {
  return `${html_url}/installations/new`;
}

/** Exchanges the manifest flow's `code` for the App's credentials, which GitHub returns only once. */
export async function exchangeManifestCode(apiUrl: string, code: string): Promise<RegisteredApp> {
  const { data } = await createOctokit(apiUrl).rest.apps.createFromManifest({
    code,
    headers: { 'x-github-api-version': API_VERSION },
    request: { fetch: fetchBuffered },
  });
  return RegisteredApp.parse(data);
}
