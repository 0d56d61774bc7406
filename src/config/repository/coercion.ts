import { type Document, visit } from 'yaml';
import { findChildSchema, findVariant, getConfigJsonSchema, type JsonSchema } from './json-schema.ts';

/** The source text of an unquoted scalar. YAML's own typing would read the version 3.10 as the number 3.1. */
class PlainScalar {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

/**
 * Converts each value to the type that the schema expects: `PORT: 3000` to a string, `"2"` to a number, `yes` to true,
 * one glob to a list, an empty key to unset. Values that cannot be converted are left for validation to reject.
 */
export function coerceDocument(document: Document): unknown {
  const copy = document.clone();
  visit(copy, {
    Scalar(key, node) {
      if (key !== 'key' && node.type === 'PLAIN' && node.value !== null) {
        node.value = new PlainScalar(node.source ?? '');
      }
    },
  });
  return coerceValue(copy.toJS(), getConfigJsonSchema()) ?? {};
}

function coerceValue(value: unknown, schema: JsonSchema | undefined): unknown {
  if (!schema) return null;
  if (value instanceof PlainScalar) return coerceScalar(value.text, schema, false);
  if (typeof value === 'string') return coerceScalar(value, schema, true);
  if (Array.isArray(value)) return value.map((item) => coerceValue(item, findChildSchema(schema, 0)));
  if (typeof value !== 'object' || value === null) return value;

  const hasFixedKeys = findVariant(schema, 'object')?.properties !== undefined;
  const entries = Object.entries(value).flatMap(([key, child]): Array<[string, unknown]> => {
    const childSchema = findChildSchema(schema, key);
    if (child !== null || !childSchema || findVariant(childSchema, 'null'))
      return [[key, coerceValue(child, childSchema)]];
    if (hasFixedKeys) return [];
    return [[key, childSchema.type === 'object' ? {} : '']];
  });
  return Object.fromEntries(entries);
}

function coerceScalar(text: string, schema: JsonSchema, isQuoted: boolean): unknown {
  if (findVariant(schema, 'array')) return [text];
  if (findVariant(schema, 'boolean') && !(isQuoted && findVariant(schema, 'string'))) {
    if (/^(?:true|yes|on)$/i.test(text)) return true;
    if (/^(?:false|no|off)$/i.test(text)) return false;
  }
  const isNumber = /^[-+]?(?:\d[\d_]*(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i.test(text.trim());
  return isNumber && findVariant(schema, 'number', 'integer') ? Number(text.replaceAll('_', '')) : text;
}
