import type { Logger } from 'pino';
import type { AppCredentials } from '../config/environment/app.ts';
import { SettingError } from '../config/environment/setting-error.ts';
import { GitHubApp } from '../github/api/app.ts';
import { getHttpStatus } from '../github/api/errors.ts';
import { getErrorMessage } from '../text/error-message.ts';

/** Authenticates as the App. On failure, throws a `SettingError` that names the setting to fix. */
export async function connectApp(credentials: AppCredentials, log: Logger): Promise<GitHubApp> {
  try {
    return await GitHubApp.connect(credentials, log);
  } catch (cause) {
    throw new SettingError(
      `GitHub at ${credentials.apiUrl} did not accept the App (${getErrorMessage(cause)}). ${getAdvice(getHttpStatus(cause))}`,
      { cause },
    );
  }
}

function getAdvice(status: number | undefined): string {
  if (status === 401)
    return "Check that PRIVATE_KEY is a current key of the App that APP_ID names, and that this machine's clock is right.";
  if (status !== undefined && status >= 500)
    return 'It is down or cannot be reached: check the network and GITHUB_API_URL.';
  return 'Check APP_ID and GITHUB_API_URL; for Enterprise Server that ends in /api/v3.';
}
