import { html } from 'hono/html';
import type { AppManifest } from '../app-manifest.ts';

type SetupPage = ReturnType<typeof html>;

function renderPage(title: string, body: SetupPage): SetupPage {
  return html`<!doctype html>
    <html lang="en">
      <meta charset="utf-8" />
      <meta name="viewport" content="width=device-width, initial-scale=1" />
      <title>${title}</title>
      <style>
        :root {
          color-scheme: light dark;
          font:
            1rem/1.5 system-ui,
            sans-serif;
        }
        body {
          max-width: 36rem;
          margin: 3rem auto;
          padding: 0 1rem;
          overflow-wrap: anywhere;
        }
        button {
          font: inherit;
          padding: 0.5rem 1rem;
        }
      </style>
      <h1>${title}</h1>
      ${body}
    </html>`;
}

export interface RegistrationForm {
  /** The URL of GitHub's registration form, including the `state` query parameter. */
  action: string;
  manifest: AppManifest & { hook_attributes: { url: string } };
  organization: string | null;
}

export function renderRegistrationPage({ action, manifest, organization }: RegistrationForm): SetupPage {
  const permissions = Object.entries(manifest.default_permissions);
  return renderPage(
    'Register Mulligan',
    html`<p>
        This makes a private GitHub App for <strong>${organization ?? 'your own account'}</strong>, which only that
        account can install.
        ${organization === null && html`For an organization's repositories, start again with <code>--org NAME</code>.`}
      </p>
      <p>
        It sends webhooks to <code>${manifest.hook_attributes.url}</code>. In the repositories that you choose, it may:
      </p>
      <ul>
        ${permissions.map(([name, level]) => html`<li>${level} ${name.replace('_', ' ')}</li>`)}
      </ul>
      <form method="post" action="${action}">
        <input type="hidden" name="manifest" value="${JSON.stringify(manifest)}" />
        <button>Continue on GitHub</button>
      </form>`,
  );
}

export function renderSuccessPage(installUrl: string): SetupPage {
  return renderPage(
    'Mulligan is registered',
    html`<p><a href="${installUrl}">Install it on your repositories</a>, then go back to the terminal.</p>`,
  );
}

export function renderErrorPage(message: string): SetupPage {
  return renderPage('That did not work', html`<p>${message}</p>`);
}
