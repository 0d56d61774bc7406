import { createPrivateKey } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { type Environment, readRequired, readUrl } from './environment.ts';
import { expandPath } from './host.ts';
import { SettingError } from './setting-error.ts';

export interface AppCredentials {
  appId: number;
  privateKey: string;
  webhookSecret: string;
  apiUrl: string;
}

const SETUP_ADVICE = "Run `mulligan setup`, or copy it from the GitHub App's settings page.";
/** The start of a PEM key, as plain text or base64. */
const PRIVATE_KEY_PREFIX_PATTERN = /^(?:-----BEGIN|LS0tLS1CRUdJ)/;
const MIN_SECRET_LENGTH = 16;
const PLACEHOLDER_PATTERN = /^(?:development|secret|change.?me|replace.?me|your.|example|<.*>$)/i;

export function readGitHubApiUrl(env: Environment): string {
  return readUrl(env, 'GITHUB_API_URL', 'https://api.github.com');
}

/** The URL of the smee channel that relays webhooks, or null if none is set. */
export function readRelayUrl(env: Environment): string | null {
  return env.WEBHOOK_PROXY_URL ? readUrl(env, 'WEBHOOK_PROXY_URL', 'https://smee.io/CHANNEL') : null;
}

export function isSmeeUrl(url: string): boolean {
  return url.startsWith('https://smee.io/');
}

export function readAppCredentials(env: Environment): AppCredentials {
  const appId = readRequired(env, 'APP_ID', SETUP_ADVICE);
  if (!/^\d+$/.test(appId))
    throw new SettingError(`APP_ID is "${appId}". It is the number under "App ID" on the App's settings page.`);
  return {
    appId: Number(appId),
    privateKey: readPrivateKey(env),
    webhookSecret: readWebhookSecret(env),
    apiUrl: readGitHubApiUrl(env),
  };
}

/** Rejects a weak secret, which would allow forged webhooks. Probot's default is "development". */
function readWebhookSecret(env: Environment): string {
  const hint = "Make one with `openssl rand -hex 32`, and set the same on the App's settings page.";
  const secret = readRequired(env, 'WEBHOOK_SECRET', hint);
  if (secret.length < MIN_SECRET_LENGTH || PLACEHOLDER_PATTERN.test(secret)) {
    throw new SettingError(`WEBHOOK_SECRET is a placeholder or shorter than ${MIN_SECRET_LENGTH} characters. ${hint}`);
  }
  return secret;
}

function readPrivateKey(env: Environment): string {
  const { PRIVATE_KEY: inlineKey, PRIVATE_KEY_PATH: keyPath } = env;
  if (inlineKey && keyPath) throw new SettingError('Both PRIVATE_KEY and PRIVATE_KEY_PATH are set. Keep one.');
  const text = keyPath
    ? readKeyFile(keyPath)
    : readRequired(env, 'PRIVATE_KEY', "Run `mulligan setup`, or set PRIVATE_KEY_PATH to the App's .pem file.");
  const pem = text.includes('-----') ? text : Buffer.from(text, 'base64').toString();
  // A key pasted into a single-line field has literal `\n` or spaces in place of its newlines.
  const [, label, body = ''] = /-----BEGIN ([A-Z ]+)-----([^-]*)-----END/.exec(pem) ?? [];
  try {
    const key = createPrivateKey(
      `-----BEGIN ${label}-----\n${body.replace(/\\+[rn]?|\s/g, '')}\n-----END ${label}-----\n`,
    );
    if (key.asymmetricKeyType === 'rsa') return key.export({ type: 'pkcs8', format: 'pem' }).toString();
  } catch {
    // OpenSSL's message is not actionable, so the `SettingError` below replaces it.
  }
  const pathAdvice = keyPath ? '' : " To name the key's file, set PRIVATE_KEY_PATH instead.";
  throw new SettingError(
    `${keyPath ? 'PRIVATE_KEY_PATH' : 'PRIVATE_KEY'} does not hold a whole RSA private key. Generate one on the App's settings page.${pathAdvice}`,
  );
}

function readKeyFile(keyPath: string): string {
  // Check this first, because the error for an unreadable file would print the key.
  if (PRIVATE_KEY_PREFIX_PATTERN.test(keyPath))
    throw new SettingError('PRIVATE_KEY_PATH holds the key itself. Rename it to PRIVATE_KEY.');
  try {
    return readFileSync(expandPath(keyPath), 'utf8');
  } catch (cause) {
    throw new SettingError(
      `PRIVATE_KEY_PATH names ${keyPath}, which cannot be read. Point it at the App's .pem file.`,
      { cause },
    );
  }
}
