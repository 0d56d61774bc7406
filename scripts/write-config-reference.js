// Writes mulligan.schema.json and the key table in docs/configuration.md from the zod schema.
// Run `npm run build` first.
import { readFileSync, writeFileSync } from 'node:fs';
import { format, resolveConfig } from 'prettier';
import { getConfigJsonSchema } from '../dist/config/repository/json-schema.js';
import { renderKeyTable } from '../dist/config/repository/reference.js';

const schemaFile = new URL('../mulligan.schema.json', import.meta.url);
const referenceFile = new URL('../docs/configuration.md', import.meta.url);

writeFileSync(schemaFile, `${JSON.stringify(getConfigJsonSchema(), null, 2)}\n`);

const text = readFileSync(referenceFile, 'utf8').replace(/^\| Key .*\n(?:\|.*\n)*/m, () => `${renderKeyTable()}\n`);
writeFileSync(referenceFile, await format(text, { ...(await resolveConfig(referenceFile)), parser: 'markdown' }));
