/** Shared by all ecosystems, because a package script or a Make recipe can call any language's tools. */
const SIDE_EFFECT_PATTERNS = [
  /\s--(?:write|fix|apply|apply-unsafe|update-?snapshots?|watch|watchAll|ui)(?:=true)?(?:\s|$)/i,
  /\b(?:prettier|tsc|mocha|ava|vitest|gofmt|goimports)\b.*\s-w(?:\s|$)/,
  /\b(?:jest|vitest|ava)\b.*\s-u(?:\s|$)/,
  /\b(?:vitest (?:watch|dev)|cypress open|nodemon|semantic-release|release-it|twine upload)(?:\s|$)/,
  /\b(?:npm|pnpm|yarn|lerna|changeset|cargo|poetry|uv) publish\b(?!.*--dry-run)/,
  /\b(?:git|docker) push\b/,
];

/** Whether `command` rewrites files, watches for changes or publishes, which disqualifies it as a check. */
export function hasSideEffects(command: string): boolean {
  return SIDE_EFFECT_PATTERNS.some((pattern) => pattern.test(command));
}
