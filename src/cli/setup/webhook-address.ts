import { createInterface } from 'node:readline/promises';
import { SmeeClient } from 'smee-client';
import { isLoopback } from '../../config/environment/admin.ts';
import { isSmeeUrl, readGitHubApiUrl, readRelayUrl } from '../../config/environment/app.ts';
import type { Environment } from '../../config/environment/environment.ts';
import { SettingError } from '../../config/environment/setting-error.ts';
import { WEBHOOK_PATH } from '../../github/webhooks/listener.ts';
import { getErrorMessage } from '../../text/error-message.ts';

export interface AddressOptions {
  url?: string;
  smee?: boolean;
}

/** The URL to which GitHub sends webhooks. `relayed` is true if it is a relay, such as a smee.io channel. */
export interface WebhookAddress {
  url: string;
  relayed: boolean;
}

const ADDRESS_ADVICE =
  "Give this server's public address with --url, or use --smee to relay them through smee.io, which can then read them.";

export async function resolveWebhookAddress({ url, smee }: AddressOptions, env: Environment): Promise<WebhookAddress> {
  if (url !== undefined) return parsePublicAddress(url, env);
  const proxyUrl = readRelayUrl(env);
  if (proxyUrl !== null) return { url: proxyUrl, relayed: true };
  if (smee) return createSmeeChannel();
  const input = await promptForAddress();
  return input.toLowerCase() === 'smee' ? createSmeeChannel() : parsePublicAddress(input, env);
}

async function promptForAddress(): Promise<string> {
  if (!process.stdin.isTTY) throw new SettingError(`Where should GitHub send webhooks? ${ADDRESS_ADVICE}`);
  const lineReader = createInterface({ input: process.stdin, terminal: false });
  process.stderr.write(
    `Where should GitHub send webhooks? Type this server's public address, such as https://mulligan.example.com.
If it has none, type smee to relay them through smee.io, which can then read them.
> `,
  );
  const { value = '' } = (await lineReader[Symbol.asyncIterator]().next()) as { value?: string };
  lineReader.close();
  return value.trim();
}

function parsePublicAddress(input: string, env: Environment): WebhookAddress {
  const absoluteUrl = input.includes('://') ? input.trim() : `https://${input.trim()}`;
  if (!/^https?:/i.test(absoluteUrl) || !URL.canParse(absoluteUrl))
    throw new SettingError(`"${input}" is not an address for webhooks. ${ADDRESS_ADVICE}`);
  const { origin, hostname, pathname } = new URL(absoluteUrl);
  if (isLoopback(hostname) && !isLoopback(new URL(readGitHubApiUrl(env)).hostname))
    throw new SettingError(`GitHub cannot send webhooks to ${hostname}. ${ADDRESS_ADVICE}`);
  const url = origin + pathname.replace(/\/+$/, '');
  if (isSmeeUrl(url)) return { url, relayed: true };
  return { url: url.endsWith(WEBHOOK_PATH) ? url : url + WEBHOOK_PATH, relayed: false };
}

async function createSmeeChannel(): Promise<WebhookAddress> {
  try {
    return { url: await SmeeClient.createChannel(), relayed: true };
  } catch (cause) {
    throw new SettingError(
      `smee.io gave no channel (${getErrorMessage(cause)}). Make one at https://smee.io/new and give it with --url.`,
      { cause },
    );
  }
}
