import addFormats from 'ajv-formats';
import { Ajv2020 } from 'ajv/dist/2020.js';

/**
 * Validates values against the schemas of an OpenAPI `spec`. Each field must be in the schema and match it.
 * Required fields may be missing, because the fake GitHub sends a subset of GitHub's fields.
 */
export function createValidator(spec) {
  const resolveRef = (schema) =>
    schema?.$ref
      ? resolveRef(
          schema.$ref
            .split('/')
            .slice(1)
            .reduce((parent, key) => parent[key], spec),
        )
      : schema;

  const listVariants = (reference) => {
    const schema = resolveRef(reference);
    const { allOf = [], anyOf = [], oneOf = [] } = schema;
    return [schema, ...[...allOf, ...anyOf, ...oneOf].flatMap(listVariants)];
  };

  const ajv = addFormats(new Ajv2020({ strict: false, logger: false }));
  const matchesSchema = (value, { type, nullable, format, enum: values }) =>
    (value === null && nullable) || ajv.validate(internSchema({ type, format, enum: values }), value);

  // Ajv caches compiled schemas by object identity, so equal schemas must be the same object.
  const schemaCache = new Map();
  const internSchema = (schema) => {
    const key = JSON.stringify(schema);
    if (!schemaCache.has(key)) schemaCache.set(key, JSON.parse(key));
    return schemaCache.get(key);
  };

  const findErrors = (value, references, path) => {
    const variants = references.flatMap(listVariants);
    if (variants.length === 0) return [`${path} is not in the schema`];
    const typedVariants = variants.filter((schema) => schema.type || schema.enum);
    if (typedVariants.length > 0 && !typedVariants.some((schema) => matchesSchema(value, schema))) {
      return [`${path} does not match the schema: ${JSON.stringify(value)}`];
    }
    if (value === null || typeof value !== 'object') return [];
    return Object.entries(value).flatMap(([key, child]) => {
      const candidateSchemas = variants.map(
        (schema) => schema.items ?? schema.properties?.[key] ?? schema.additionalProperties,
      );
      const childSchemas = candidateSchemas.filter((schema) => typeof schema === 'object');
      return findErrors(child, childSchemas, Array.isArray(value) ? `${path}[]` : `${path}.${key}`);
    });
  };

  return { listErrors: (value, schema, name) => findErrors(value, [schema], name) };
}
