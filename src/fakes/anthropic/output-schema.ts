import { z } from 'zod';
import { throwInvalidRequest } from './api-error.ts';

type JsonSchemaObject = Record<string, unknown>;

const ANNOTATION_KEYWORDS = ['title', 'description', 'default', '$schema', '$defs', 'definitions'];

const primitiveSchema = z.union([z.string(), z.number(), z.boolean(), z.null()]);

/** The JSON Schema keywords that structured output supports. Any other keyword is rejected. */
const supportedNodeSchema = z
  .strictObject({
    ...Object.fromEntries(ANNOTATION_KEYWORDS.map((keyword) => [keyword, z.unknown()])),
    type: z.union([z.string(), z.array(z.string())]),
    enum: z.array(primitiveSchema),
    const: primitiveSchema,
    format: z.enum(['date-time', 'time', 'date', 'duration', 'email', 'hostname', 'uri', 'ipv4', 'ipv6', 'uuid']),
    pattern: z.string(),
    minItems: z.literal([0, 1]),
    required: z.array(z.string()),
    additionalProperties: z.literal(false),
    properties: z.record(z.string(), z.unknown()),
    items: z.unknown(),
    anyOf: z.array(z.unknown()),
    allOf: z.array(z.unknown()),
    $ref: z.string().startsWith('#'),
  })
  .partial();

/** Throws if the API would not compile `root`. `location` prefixes the error message. */
export function validateSchema(root: JsonSchemaObject, location: string): void {
  const visitSchema = (value: unknown, path: string, refs: string[]): void => {
    const parsed = supportedNodeSchema.safeParse(value);
    if (!parsed.success) throwInvalidRequest(`${path}: unsupported schema: ${z.prettifyError(parsed.error)}`);
    const { type, properties, additionalProperties, items, anyOf, allOf, $ref } = parsed.data;

    if ([type].flat().includes('object') && additionalProperties !== false) {
      throwInvalidRequest(`${path}: for 'object' type, 'additionalProperties' must be explicitly set to false`);
    }
    if (anyOf && Object.keys(parsed.data).some((key) => key !== 'anyOf' && !ANNOTATION_KEYWORDS.includes(key))) {
      throwInvalidRequest(`${path}: anyOf cannot be combined with other keywords`);
    }
    if ($ref !== undefined) {
      if (refs.includes($ref)) throwInvalidRequest(`${path}: recursive schemas are not supported`);
      visitSchema(resolveRef(root, $ref), path, [...refs, $ref]);
    }
    for (const [name, child] of Object.entries(properties ?? {})) visitSchema(child, `${path}.${name}`, refs);
    for (const child of [...(anyOf ?? []), ...(allOf ?? [])]) visitSchema(child, path, refs);
    if (items !== undefined) visitSchema(items, `${path}[]`, refs);
  };
  visitSchema(root, location, []);
}

function resolveRef(root: JsonSchemaObject, ref: string): unknown {
  const keys = ref.split('/').slice(1);
  return keys.reduce<unknown>((value, key) => (value as JsonSchemaObject | undefined)?.[key], root);
}

/** Throws unless `answer` matches `schema`, which constrained decoding guarantees in the real API. */
export function validateAnswer(answer: unknown, schema: JsonSchemaObject | undefined): void {
  if (!schema) throwInvalidRequest('The scripted reply is a JSON answer, but the request has no output_config.format');
  const result = z.fromJSONSchema(schema).safeParse(answer);
  if (!result.success)
    throwInvalidRequest(
      `The scripted answer does not match output_config.format.schema: ${z.prettifyError(result.error)}`,
    );
}
