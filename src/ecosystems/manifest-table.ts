import * as toml from 'smol-toml';
import * as yaml from 'yaml';

/** An unvalidated JSON object, TOML table or YAML mapping from a repository's manifest. */
export type ManifestTable = Record<string, unknown>;

export function isTable(value: unknown): value is ManifestTable {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Returns the table nested under `keys` in `value`, or an empty table if there is none. */
export function getTable(value: unknown, ...keys: string[]): ManifestTable {
  const nested = keys.reduce((current, key) => (isTable(current) ? current[key] : null), value);
  return isTable(nested) ? nested : {};
}

export function getStrings(value: unknown): string[] {
  return Array.isArray(value) ? value.filter((item) => typeof item === 'string') : [];
}

export function hasEntries(value: unknown): boolean {
  return typeof value === 'object' && value !== null && Object.keys(value).length > 0;
}

export function parseJson(text: string | null): ManifestTable | null {
  return parseTable(text, JSON.parse);
}

export function parseToml(text: string | null): ManifestTable | null {
  return parseTable(text, (source) => toml.parse(source, { integersAsBigInt: 'asNeeded' }));
}

export function serializeToml(table: ManifestTable): string {
  return `${toml.stringify(table).trimEnd()}\n`;
}

export function parseYaml(text: string | null): ManifestTable | null {
  return parseTable(text, (source) => yaml.parse(source, { logLevel: 'error' }));
}

function parseTable(text: string | null, parser: (text: string) => unknown): ManifestTable | null {
  if (text === null) return null;
  try {
    const value = parser(text.replace(/^\uFEFF/, ''));
    return isTable(value) ? value : null;
  } catch {
    return null;
  }
}
