import { findChildSchema, findVariant, getConfigJsonSchema, type JsonSchema, listVariants } from './json-schema.ts';

const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  integer: 'whole number',
  object: 'mapping',
  array: 'list',
  null: '`null`',
};

/** Renders the Markdown table of configuration keys in `docs/configuration.md`. */
export function renderKeyTable(): string {
  const header = ['| Key | Type | Default | Meaning |', '| - | - | - | - |'];
  return [...header, ...renderRows(getConfigJsonSchema(), '')].join('\n');
}

function renderRows(schema: JsonSchema, prefix: string): string[] {
  const keys = Object.keys(findVariant(schema, 'object')?.properties ?? { NAME: {} });
  return keys.flatMap((key) => {
    const child = findChildSchema(schema, key);
    if (!child) return [];
    const defaultValue = ['number', 'boolean'].includes(typeof child.default) ? JSON.stringify(child.default) : '';
    const row = `| \`${prefix}${key}\` | ${formatType(child)} | ${defaultValue} | ${child.description ?? ''} |`;
    const childRows = findVariant(child, 'object') ? renderRows(child, `${prefix}${key}.`) : [];
    return child.description ? [row, ...childRows] : childRows;
  });
}

function formatType(schema: JsonSchema): string {
  const variants = listVariants(schema).map((variant) => {
    const values = variant.const === undefined ? (variant.enum ?? findChildSchema(variant, 0)?.enum) : [variant.const];
    const choices = values?.map((value) => `\`${String(value)}\``).join(', ');
    if (choices) return variant.type === 'array' ? `list of ${choices}` : choices;
    return TYPE_NAMES[String(variant.type)] ?? String(variant.type);
  });
  return variants.join(' or ');
}
