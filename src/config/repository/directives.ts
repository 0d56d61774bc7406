import { normalizeLabel } from '../../domain/command/label.ts';
import { applySpendLimit, type SpendLimit } from '../../domain/run/budget.ts';
import { type Directive, type DirectiveSelection, Stage } from '../../domain/run/directive.ts';
import { truncateEnd } from '../../text/truncate.ts';
import {
  DEFAULT_DIRECTIVE,
  getDeclaredDirectives,
  mergeDirective,
  PLACEHOLDER,
  RUN_PARAMETERS,
} from './inheritance.ts';
import { formatSuggestion } from './issues.ts';
import { BranchName, type Config, type DirectiveConfig, MAX_RETRIES } from './schema.ts';

export type DirectiveResolution = { kind: 'resolved'; directive: Directive } | { kind: 'invalid'; problem: string };

/** Formats a directive name and its `name=value` arguments as a command that the user can type. */
type CommandFormatter = (name: string, args: string[]) => string;

/** Returns the name of the directive that `label` triggers, or null. */
export function findDirectiveNameByLabel(config: Config, label: string): string | null {
  for (const [name, directive] of getDeclaredDirectives(config)) {
    if (directive.label && normalizeLabel(directive.label) === normalizeLabel(label)) return name;
  }
  return null;
}

export function listDirectives(config: Config): Array<{ name: string; label: string | null; parameters: string[] }> {
  const directives = getDeclaredDirectives(config);
  return [...directives.keys()].map((name) => {
    const { label = null, parameters = {} } = mergeDirective(directives, name);
    return { name, label, parameters: Object.keys(parameters) };
  });
}

/** The selection's parameters override the directive, which overrides the top level of `config`. */
export function resolveDirective(
  config: Config,
  selection: DirectiveSelection,
  spendLimit: Pick<SpendLimit, 'usd'>,
  { formatCommand = formatSlashCommand, requireParameters = true } = {},
): DirectiveResolution {
  const directives = getDeclaredDirectives(config);
  const name = selection.name?.trim().toLowerCase() ?? DEFAULT_DIRECTIVE;
  if (!directives.has(name)) {
    const problem = `There is no directive "${truncateEnd(name, 80)}"; ${formatSuggestion(name, [...directives.keys()])}`;
    return { kind: 'invalid', problem };
  }
  const definition = mergeDirective(directives, name);
  const values = new Map(Object.entries(selection.parameters).map(([key, value]) => [key.toLowerCase(), value]));
  const missingParametersProblem = checkMissingParameters(name, definition, values, formatCommand);
  const problem =
    checkUnknownParameter(name, definition, values) ??
    (requireParameters ? missingParametersProblem : null) ??
    checkParameterValues(values);
  if (problem !== null) return { kind: 'invalid', problem };

  const directive: Directive = {
    name,
    label: definition.label ?? null,
    instructions: missingParametersProblem ? '' : interpolateInstructions(definition, values),
    stages: Stage.options.filter((stage) => definition.stages?.includes(stage) ?? true),
    tier: definition.tier ?? 'deep',
    maxRetries: Number(values.get('max_retries') ?? definition.max_retries ?? config.max_retries),
    limits: applySpendLimit({ ...config.limits, ...definition.limits }, spendLimit),
    paths: definition.paths ?? null,
    base: values.get('base') ?? definition.base ?? config.base ?? null,
    signoff: config.signoff,
    holdCi: config.hold_ci,
  };
  return { kind: 'resolved', directive };
}

/**
 * Resolves `selection` for a review, which uses the directive's limits, verifier stage and instructions. A review
 * builds nothing, so no parameter is required; the instructions are omitted if a required parameter is missing.
 */
export function resolveReviewDirective(
  config: Config,
  selection: DirectiveSelection,
  spendLimit: SpendLimit,
): DirectiveResolution {
  const resolution = resolveDirective(config, selection, spendLimit, { requireParameters: false });
  if (resolution.kind === 'invalid') return resolution;
  const stages = resolution.directive.stages.filter((stage) => stage === 'verifier');
  return { kind: 'resolved', directive: { ...resolution.directive, stages, maxRetries: 0, paths: null } };
}

function formatSlashCommand(name: string, args: string[]): string {
  return ['/build', name, ...args].join(' ');
}

type ParameterValues = Map<string, string>;

function checkUnknownParameter(name: string, definition: DirectiveConfig, values: ParameterValues): string | null {
  const knownNames = [...Object.keys(definition.parameters ?? {}), ...RUN_PARAMETERS];
  const unknownName = [...values.keys()].find((key) => !knownNames.includes(key));
  if (unknownName === undefined) return null;
  return `The directive "${name}" has no parameter "${truncateEnd(unknownName, 80)}"; ${formatSuggestion(unknownName, knownNames)}`;
}

function checkMissingParameters(
  name: string,
  definition: DirectiveConfig,
  values: ParameterValues,
  formatCommand: CommandFormatter,
): string | null {
  const missingParameters = Object.entries(definition.parameters ?? {}).filter(
    ([key, parameter]) => parameter.required && !(values.get(key) ?? parameter.default)?.trim(),
  );
  if (missingParameters.length === 0) return null;
  const descriptions = missingParameters.map(([key, { description }]) =>
    description ? `${key} (${description})` : key,
  );
  const args = [
    ...[...values]
      .filter(([, value]) => value.trim() !== '')
      .map(([key, value]) => (/\s/.test(value) ? `${key}="${value}"` : `${key}=${value}`)),
    ...missingParameters.map(([key]) => `${key}=VALUE`),
  ];
  return `The directive "${name}" needs ${descriptions.join(' and ')}. Give it as in: ${formatCommand(name, args)}`;
}

function checkParameterValues(values: ParameterValues): string | null {
  const base = values.get('base');
  if (base !== undefined && !BranchName.safeParse(base).success) {
    return `"${truncateEnd(base, 80)}" is not a branch name. Give one as in base=develop.`;
  }
  const retries = values.get('max_retries');
  if (retries !== undefined && !(/^\d+$/.test(retries) && Number(retries) <= MAX_RETRIES)) {
    return `max_retries must be a whole number from 0 to ${MAX_RETRIES}, not "${truncateEnd(retries, 80)}".`;
  }
  return null;
}

/** Replaces the placeholders in `instructions`. A parameter without a placeholder is appended as `name: value`. */
function interpolateInstructions(
  { instructions = '', parameters = {} }: DirectiveConfig,
  values: ParameterValues,
): string {
  const parameterValues = new Map(
    Object.entries(parameters).map(([key, parameter]) => [key, values.get(key) ?? parameter.default ?? '']),
  );
  const usedNames = new Set<string>();
  const interpolated = instructions.replace(PLACEHOLDER, (match, literal?: string, name: string = '') => {
    usedNames.add(name.toLowerCase());
    return literal ?? parameterValues.get(name.toLowerCase()) ?? match;
  });
  const unused = [...parameterValues].filter(([key, value]) => value !== '' && !usedNames.has(key));
  return [interpolated.trim(), ...unused.map(([key, value]) => `${key}: ${value}`)].join('\n').trim();
}
