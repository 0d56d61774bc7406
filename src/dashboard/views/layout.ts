import type { Run } from '../../domain/run/run.ts';
import { truncateEnd } from '../../text/truncate.ts';
import { ASSETS } from '../assets/assets.ts';
import { type Content, html, type Html } from '../html.ts';
import { links } from '../links.ts';
import { renderEmptyState } from './components.ts';

export type Breadcrumb = [text: string, link: string];

export interface LayoutOptions {
  title: string;
  area?: 'runs' | 'repositories';
  breadcrumbs?: Breadcrumb[];
  /** Rendered next to the page heading. */
  aside?: Content;
  /** If true, the page polls for updates. */
  live?: boolean;
}

export function renderLayout({ title, area, breadcrumbs = [], aside, live }: LayoutOptions, body: Content): Html {
  const renderTab = (name: LayoutOptions['area'], text: string, url: string): Html =>
    html`<a href="${url}" aria-current="${String(name === area)}">${text}</a>`;
  const items = breadcrumbs.map(([text, url]) => html`<li><a href="${url}">${truncateEnd(text, 80)}</a></li>`);
  return html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>${title} · Mulligan</title>
        <link rel="icon" href="${ASSETS.icon.path}" />
        <link rel="stylesheet" href="${ASSETS.style.path}" />
        ${live && html`<script type="module" src="${ASSETS.live.path}"></script>`}
      </head>
      <body>
        <header class="navbar">
          <a class="skip-link" href="#main">Skip to the content</a>
          <a class="brand" href="${links.runs()}"><img src="${ASSETS.icon.path}" alt="" /><span>Mulligan</span></a>
          <nav aria-label="Main">
            ${renderTab('runs', 'Runs', links.runs())}${renderTab('repositories', 'Scorecards', links.repositories())}
          </nav>
          <button id="live" type="button" title="Pause or resume updates" hidden>Live</button>
        </header>
        <main id="main" ${live && 'data-live'}>
          <div class="heading">
            ${
              items.length > 0 &&
              html`<nav aria-label="Breadcrumb">
                <ol>
                  ${items}
                </ol>
              </nav>`
            }
            <h1>${title}</h1>
            ${aside}
          </div>
          ${body}
        </main>
      </body>
    </html>`;
}

export function getRepositoryBreadcrumb({ subject: { repository } }: Run): Breadcrumb {
  return [`${repository.owner}/${repository.name}`, links.runs({ repository: repository.id })];
}

/** Returns the breadcrumbs for a subpage of `run`. */
export function getRunBreadcrumbs(run: Run): Breadcrumb[] {
  return [getRepositoryBreadcrumb(run), [run.spec.request.title, links.run(run.id)]];
}

export function renderErrorPage(title: string, text: string): Html {
  return renderLayout({ title }, renderEmptyState(text));
}
