import { closest, distance } from 'fastest-levenshtein';
import type { z } from 'zod';
import { truncateEnd } from '../../text/truncate.ts';
import { findChildSchema, findVariant, getConfigJsonSchema, type JsonSchema } from './json-schema.ts';

/** An error at the key `path`. `message` completes a sentence whose subject is the key. */
export interface ConfigIssue {
  path: PropertyKey[];
  message: string;
}

const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a mapping of keys to values',
  record: 'a mapping of names to values',
};

/** Rewords a zod `issue` for maintainers. The issue must come from a parse with `reportInput: true`. */
export function toConfigIssues(issue: z.core.$ZodIssue, parentPath: PropertyKey[] = []): ConfigIssue[] {
  const path = [...parentPath, ...issue.path];
  switch (issue.code) {
    case 'unrecognized_keys': {
      const schema = path.reduce<JsonSchema | undefined>(findChildSchema, getConfigJsonSchema());
      const knownKeys = Object.keys(findVariant(schema, 'object')?.properties ?? {});
      return issue.keys.map((key) => ({
        path: [...path, key],
        message: `is not a known key; ${formatSuggestion(key, knownKeys)}`,
      }));
    }
    case 'invalid_union': {
      const matchingIssues = issue.errors.find((issues) => !issues.some(isVariantMismatch));
      if (!matchingIssues) return [{ path, message: formatIssue(issue) }];
      return matchingIssues.flatMap((innerIssue) => toConfigIssues(innerIssue, path));
    }
    case 'invalid_key':
      return issue.issues.map(({ message }) => ({ path, message: `${message}.` }));
    default:
      return [{ path, message: formatIssue(issue) }];
  }
}

function formatIssue(issue: z.core.$ZodIssue): string {
  switch (issue.code) {
    case 'invalid_type':
      if (issue.input === undefined) return 'is missing.';
      return `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}, not ${formatValue(issue.input)}.`;
    case 'invalid_value':
      return `cannot be ${formatValue(issue.input)}; ${formatSuggestion(formatValue(issue.input, ''), issue.values.map(String))}`;
    case 'too_small':
      if (issue.origin === 'array') return 'must not be an empty list.';
      return `must be ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}.`;
    case 'too_big':
      return `must be at most ${issue.maximum}${issue.origin === 'string' ? ' characters long' : ''}.`;
    default:
      return `${issue.message}.`;
  }
}

function isVariantMismatch({ code, path }: z.core.$ZodIssue): boolean {
  return path.length === 0 && (code === 'invalid_type' || code === 'invalid_value');
}

function formatValue(value: unknown, quote = '"'): string {
  if (typeof value === 'string') return quote + truncateEnd(value.replace(/\s+/g, ' '), 60) + quote;
  if (typeof value === 'number' || typeof value === 'boolean') return String(value);
  if (Array.isArray(value)) return 'a list';
  return value === null ? 'empty' : 'a mapping';
}

/** Returns a sentence ending that suggests the entry of `names` closest to `input`, or lists all if none is close. */
export function formatSuggestion(input: string, names: string[]): string {
  const name = input.slice(0, 100).toLowerCase();
  const closestName = closest(name, names);
  const isSimilar = distance(name, closestName) <= Math.max(2, closestName.length / 3);
  const match = isSimilar ? closestName : names.find((candidate) => name.length > 3 && candidate.includes(name));
  return match ? `did you mean "${match}"?` : `use one of ${names.join(', ')}.`;
}
