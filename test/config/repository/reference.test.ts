import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { parse } from 'yaml';
import { getConfigJsonSchema } from '../../../src/config/repository/json-schema.ts';
import { renderKeyTable } from '../../../src/config/repository/reference.ts';
import { parseValidConfig } from './sample.ts';

const readProjectFile = (path) => readFileSync(new URL(`../../../${path}`, import.meta.url), 'utf8');
const page = readProjectFile('docs/configuration.md');
const schema = JSON.parse(readProjectFile('mulligan.schema.json'));
const stripPadding = (table) => table.replace(/ +/g, ' ').replace(/-+/g, '-').replaceAll('\\', '');

describe('the output of scripts/write-config-reference.js is up to date', () => {
  test('the JSON Schema', () => expect(schema).toEqual(JSON.parse(JSON.stringify(getConfigJsonSchema()))));
  test('the key table', () => expect(stripPadding(page)).toContain(`${stripPadding(renderKeyTable())}\n\n`));
});

test('the examples in docs/configuration.md pass both parseConfig and the JSON Schema', () => {
  const validate = new Ajv().compile(schema);
  const examples = Array.from(page.matchAll(/```yaml\n([^`]*)```/g), ([, text]) => text);
  expect(examples.length).toBeGreaterThan(0);
  for (const example of examples) {
    expect(() => parseValidConfig(example)).not.toThrow();
    expect(validate(parse(example))).toBe(true);
  }
  expect(validate({ max_retrys: 1 })).toBe(false);
});
