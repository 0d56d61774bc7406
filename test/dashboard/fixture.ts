import { get as httpGet } from 'node:http';
import { readAdminSettings } from '../../src/config/environment/admin.ts';
import { createLogger } from '../../src/config/environment/logger.ts';
import { startAdminServer } from '../../src/server/admin-server.ts';
import { openStore } from '../../src/store/store.ts';
import { createDatabaseUrl } from '../support/database.ts';
import { createTemporaryDirectory } from '../support/repository.ts';

const HTML_ENTITIES = { '&lt;': '<', '&gt;': '>', '&quot;': '"', '&#39;': "'", '&amp;': '&' };

const decodeEntities = (markup) => markup.replace(/&[#\w]+;/g, (entity) => HTML_ENTITIES[entity]);

/** Returns the text of `markup`, with each sequence of tags and whitespace replaced by one space. */
const extractText = (markup) => decodeEntities(markup.replace(/<[^>]*>/g, ' ').replace(/\s+/g, ' '));

const cleanups: Array<() => Promise<void>> = [];

afterEach(async () => {
  for (const close of cleanups.splice(0).toReversed()) await close();
});

/** Starts the admin server on `store`, or on a new temporary store if `store` is omitted. */
export async function startDashboard({ env = {}, store = undefined as any } = {}) {
  if (!store) {
    store = await openStore({ dataDir: await createTemporaryDirectory(), databaseUrl: await createDatabaseUrl() });
    cleanups.push(() => store.close());
  }
  const logged: string[] = [];
  const log = createLogger({}, 'debug', { write: (line) => logged.push(line) });
  const adminServer = await startAdminServer(readAdminSettings({ ADMIN_PORT: '0', ...env }), store, log);
  cleanups.push(() => adminServer.close());

  // Uses `node:http`, because `fetch` does not allow overriding the `Host` header.
  async function getPage(path, headers = {}) {
    const response: any = await new Promise((resolve, reject) =>
      httpGet(adminServer.url + path, { headers, agent: false }, resolve).on('error', reject),
    );
    const body = Buffer.concat(await response.toArray()).toString();
    const links = [...body.matchAll(/<a\s[^>]*?href="([^"]*)"[^>]*>([^]*?)<\/a\s*>/g)].map(([, href, innerHtml]) => ({
      href: decodeEntities(href),
      text: extractText(innerHtml).trim(),
    }));
    return {
      status: response.statusCode,
      headers: response.headers,
      body,
      text: extractText(body),
      links,
      /** The ids of the runs that the page links to. */
      runs: links.flatMap(({ href }) => /^\/runs\/([^/]+)$/.exec(href)?.[1] ?? []),
      follow: (linkText) => getPage(links.find((link) => link.text === linkText)!.href.replace(/#.*/, ''), headers),
    };
  }
  return { store, url: adminServer.url, logged, get: getPage };
}
