import { posix } from 'node:path';
import { inspect, isDeepStrictEqual } from 'node:util';
import type { FileChange } from '../../domain/change.ts';
import type { ManifestSettings } from '../../ecosystems/ecosystem.ts';
import { getTable, isTable, type ManifestTable } from '../../ecosystems/manifest-table.ts';
import { ECOSYSTEMS } from '../../ecosystems/registry.ts';
import { narrowsChecks } from './suppression.ts';
import type { FileVersionReader, TestEdit } from './test-edit.ts';

/** Returns the description of the manifest at `path`, if it holds check settings as well as dependencies. */
export function findManifestSettings(path: string): ManifestSettings | undefined {
  return ECOSYSTEMS.find(({ manifestSettings }) => manifestSettings?.fileName === posix.basename(path))
    ?.manifestSettings;
}

/** Returns null if the manifest's check settings are unchanged. The restore keeps all other keys of the head. */
export async function diffSettings(file: FileChange, reader: FileVersionReader): Promise<TestEdit | null> {
  // Renaming a manifest to a name that no tool reads counts as deleting it.
  const path = findManifestSettings(file.path) ? file.path : file.oldPath;
  const format = findManifestSettings(path);
  if (format === undefined) return null;
  const [baseText, headText] = await Promise.all([reader.readBase(file.oldPath), reader.readHead(path)]);
  const base = format.parse(baseText) ?? {};
  const head = format.parse(headText);
  const changedKeys = format.keys.filter((key) => !isDeepStrictEqual(getValue(base, key), getValue(head, key)));
  if (changedKeys.length === 0) return null;
  if (head === null || headText === null) {
    return { path, kind: 'definition', edit: 'changed', restores: [{ path: file.oldPath, to: 'base' }] };
  }

  const isAdditive = changedKeys.every(
    (key) =>
      format.additiveEditRules?.[key]?.(getTable(getValue(base, key)), getTable(getValue(head, key))) ??
      onlyAddsSettings(key, getValue(base, key), getValue(head, key)),
  );
  const restoredTable = changedKeys.reduce((table, key) => setValue(table, key.split('.'), getValue(base, key)), head);
  return {
    path,
    kind: 'definition',
    edit: isAdditive ? 'added_only' : 'changed',
    restores: [{ path, to: 'text', text: format.serialize(restoredTable, headText) }],
  };
}

function onlyAddsSettings(key: string, base: unknown, head: unknown): boolean {
  if (isDeepStrictEqual(base, head)) return true;
  if (base === undefined) return !narrowsChecks(`${key} ${inspect(head, { depth: null })}`);
  if (!isTable(base) || !isTable(head)) return false;
  return Object.keys({ ...base, ...head }).every((name) => onlyAddsSettings(`${key}.${name}`, base[name], head[name]));
}

function getValue(table: ManifestTable | null, dottedKey: string): unknown {
  return dottedKey.split('.').reduce<unknown>((value, key) => getTable(value)[key], table);
}

/** An undefined `value` deletes the key, because the JSON and TOML serializers omit undefined values. */
function setValue(table: ManifestTable, [key = '', ...rest]: string[], value: unknown): ManifestTable {
  return { ...table, [key]: rest.length > 0 ? setValue(getTable(table, key), rest, value) : value };
}
