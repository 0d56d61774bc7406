import { startPostgres } from './postgres.js';

export default async function setupPostgres() {
  globalThis.postgres = await startPostgres();
  process.env.TEST_POSTGRES_URL = globalThis.postgres.url;
}
