import { z } from 'zod';
import { Config } from './schema.ts';

export type JsonSchema = z.core.JSONSchema.JSONSchema;

let cachedSchema: JsonSchema | undefined;

/** The JSON Schema of `mulligan.yml`, used by editors, the reference page and type coercion. */
export function getConfigJsonSchema(): JsonSchema {
  cachedSchema ??= z.toJSONSchema(Config, { io: 'input', target: 'draft-7' });
  return cachedSchema;
}

/** The `anyOf` alternatives of `schema`, or `schema` itself if it is not a union. */
export function listVariants(schema: JsonSchema | undefined): JsonSchema[] {
  return schema ? (schema.anyOf ?? [schema]) : [];
}

export function findVariant(schema: JsonSchema | undefined, ...types: string[]): JsonSchema | undefined {
  return listVariants(schema).find(({ type }) => typeof type === 'string' && types.includes(type));
}

export function findChildSchema(schema: JsonSchema | undefined, key: PropertyKey): JsonSchema | undefined {
  const { properties = {}, additionalProperties } = findVariant(schema, 'object') ?? {};
  const property = Object.hasOwn(properties, key) ? properties[String(key)] : additionalProperties;
  const child = findVariant(schema, 'array')?.items ?? property;
  return typeof child === 'object' && !Array.isArray(child) ? child : undefined;
}
