import { normalizeLabel } from '../../domain/command/label.ts';
import { type ConfigIssue, formatSuggestion } from './issues.ts';
import type { Config, DirectiveConfig } from './schema.ts';

export const DEFAULT_DIRECTIVE = 'build';

/** Parameters that every run accepts, so a directive may not declare them. */
export const RUN_PARAMETERS = ['base', 'max_retries'];

/** Matches `{name}`, and `{{name}}`, which is its escaped form. Does not match a shell's `${name}`. */
export const PLACEHOLDER = /\{(\{[A-Za-z][\w-]*\})\}|(?<!\$)\{([A-Za-z][\w-]*)\}/g;

const MAX_DIRECTIVES = 100;

const BUILT_IN_DIRECTIVES: Record<string, DirectiveConfig> = {
  build: { label: 'build' },
  'build-fast': { label: 'build-fast', stages: [] },
};

/** The built-in directives with the overrides in `config`, then the custom ones. `extends` is not resolved. */
export function getDeclaredDirectives(config: Config): Map<string, DirectiveConfig> {
  const directives = new Map(Object.entries(BUILT_IN_DIRECTIVES));
  for (const [name, directive] of Object.entries(config.directives)) {
    directives.set(name, { ...directives.get(name), ...directive });
  }
  return directives;
}

/** Returns the directive `name` merged with its `extends` ancestors. `label` is not inherited. */
export function mergeDirective(directives: Map<string, DirectiveConfig>, name: string): DirectiveConfig {
  return listAncestors(directives, name).reduceRight<DirectiveConfig>((parent, ancestor) => {
    const directive = directives.get(ancestor) ?? {};
    return {
      ...parent,
      ...directive,
      label: directive.label?.trim() ?? null,
      limits: { ...parent.limits, ...directive.limits },
      parameters: { ...parent.parameters, ...directive.parameters },
    };
  }, {});
}

/** Finds errors that the schema cannot express, such as duplicate labels, `extends` cycles and unknown placeholders. */
export function findDirectiveIssues(config: Config): ConfigIssue[] {
  const directives = getDeclaredDirectives(config);
  if (directives.size > MAX_DIRECTIVES) {
    return [{ path: ['directives'], message: `may hold at most ${MAX_DIRECTIVES}, the built-in ones included.` }];
  }
  const labelOwners = new Map<string, string>();
  const issues: ConfigIssue[] = [];
  for (const [name, directive] of directives) {
    const addIssue = (message: string, ...keys: string[]): void => {
      issues.push({ path: ['directives', name, ...keys], message });
    };
    if (directive.label) {
      const label = normalizeLabel(directive.label);
      const owner = labelOwners.get(label);
      if (owner) addIssue(`is also the label of "${owner}"; give each directive its own.`, 'label');
      else labelOwners.set(label, name);
    }
    for (const reservedName of RUN_PARAMETERS.filter((key) => directive.parameters?.[key])) {
      addIssue('is a parameter of every run already; choose another name.', 'parameters', reservedName);
    }

    const chain = listAncestors(directives, name);
    if (directive.extends !== undefined && !directives.has(directive.extends)) {
      const otherNames = [...directives.keys()].filter((otherName) => otherName !== name);
      addIssue(`names no directive; ${formatSuggestion(directive.extends, otherNames)}`, 'extends');
    } else if (directives.get(chain.at(-1) ?? name)?.extends === name) {
      addIssue(`forms a cycle (${[...chain, name].join(' -> ')}); remove one link.`, 'extends');
    } else {
      for (const message of findPlaceholderIssues(directive, mergeDirective(directives, name))) {
        addIssue(message, 'instructions');
      }
    }
  }
  return issues;
}

/** Returns `name` and its ancestors, nearest first. Stops before a cycle or an unknown name. */
function listAncestors(directives: Map<string, DirectiveConfig>, name: string): string[] {
  const chain = new Set<string>();
  let nextName: string | undefined = name;
  while (nextName !== undefined && directives.has(nextName) && !chain.has(nextName)) {
    chain.add(nextName);
    nextName = directives.get(nextName)?.extends;
  }
  return [...chain];
}

function findPlaceholderIssues(directive: DirectiveConfig, merged: DirectiveConfig): string[] {
  const names = Object.keys(merged.parameters ?? {});
  const usedNames = new Set(Array.from((directive.instructions ?? '').matchAll(PLACEHOLDER), (match) => match[2]));
  return [...usedNames].flatMap((name) => {
    if (name === undefined || names.includes(name.toLowerCase())) return [];
    const fix = `declare it under parameters, or write {{${name}}} for the text itself`;
    return [
      `uses {${name}}, which is not a parameter (${fix})${names.length > 0 ? `; ${formatSuggestion(name, names)}` : '.'}`,
    ];
  });
}
