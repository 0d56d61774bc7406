import { z } from 'zod';
import { type GitHubApp, Registration } from './app.ts';
import { ignoreNotFound } from './errors.ts';
import { getAppsPageUrl } from './registration.ts';

const Owner = z.object({ login: z.string().optional(), type: z.string().optional() }).nullable();
const WebhookConfig = z.object({ url: z.string().optional(), content_type: z.string().optional() });
const DeliveryStatus = z.object({ status: z.string(), status_code: z.number(), delivered_at: z.string() });
const Installation = Registration.pick({ permissions: true, html_url: true }).extend({
  account: Owner,
  suspended_at: z.string().nullable(),
});

/** The App's configuration on GitHub. */
export interface AppInspection {
  registration: Registration;
  settingsPage: string;
  /** Null if the App's webhook is disabled. */
  hook: z.infer<typeof WebhookConfig> | null;
  lastDelivery: z.infer<typeof DeliveryStatus> | null;
  installations: Array<z.infer<typeof Installation>>;
}

export async function inspectApp({ octokit, apiUrl, registration }: GitHubApp): Promise<AppInspection> {
  const { apps } = octokit.rest;
  const [appResponse, webhookConfig, deliveries, installations] = await Promise.all([
    apps.getAuthenticated(),
    ignoreNotFound(apps.getWebhookConfigForApp()),
    ignoreNotFound(apps.listWebhookDeliveries({ per_page: 1 })),
    octokit.paginate(apps.listInstallations, { per_page: 100 }),
  ]);
  const owner = Owner.parse(appResponse.data?.owner);
  const organization = owner?.type === 'Organization' ? (owner.login ?? null) : null;
  return {
    registration,
    settingsPage: `${getAppsPageUrl(apiUrl, organization)}/${registration.slug}`,
    hook: webhookConfig && WebhookConfig.parse(webhookConfig.data),
    lastDelivery: z.array(DeliveryStatus).parse(deliveries?.data ?? [])[0] ?? null,
    installations: z.array(Installation).parse(installations),
  };
}
