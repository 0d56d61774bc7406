import { splitCommands } from '../../text/shell.ts';
import type { ExpandedCommands, TreeReader } from '../ecosystem.ts';
import { getTable, type ManifestTable, parseJson } from '../manifest-table.ts';

export type Scripts = ReadonlyMap<string, string>;

const SINGLE_SCRIPT_INVOCATION =
  /(?:^|\s)(?:npm|pnpm|yarn|node(?= --run))\s+(?:-\S+\s+)*(?:run(?:-script)?\s+)?(?:-\S+\s+)*([\w:.-]+)(.*)/;
const MULTI_SCRIPT_INVOCATION = /^(?:npm-run-all2?|run-[sp]|concurrently)\s+(.*)/;
const CHECK_SCRIPT_NAME = /^(?:test|lint|format|fmt|type-?check|check|coverage|verify|ci)\b/;
const WORKSPACE_FLAG = /\s(?:-r|--recursive|-ws?|--workspaces?|--filter|-F|--prefix|-C|--cwd)(?:[\s=]|$)/;

export function getScripts(manifest: ManifestTable | null): Scripts {
  const entries = Object.entries(getTable(manifest, 'scripts'));
  return new Map(entries.filter((entry): entry is [string, string] => typeof entry[1] === 'string'));
}

/** Expands `commands`, and every package.json script that is named like a check, into simple commands. */
export async function expandCheckCommands(commands: string[], readFile: TreeReader['read']): Promise<ExpandedCommands> {
  const manifest = parseJson(await readFile('package.json'));
  const scripts = getScripts(manifest);
  const checkScripts = [...scripts.keys()].filter((name) => CHECK_SCRIPT_NAME.test(name));
  const entryPoints = [manifest?.main ?? 'index.js', manifest?.bin, ...Object.values(getTable(manifest, 'bin'))];
  return {
    commands: [
      ...commands.flatMap((command) => expandCommand(command, scripts)),
      ...checkScripts.flatMap((name) => expandScript(name, scripts)),
    ],
    entryPoints: entryPoints.filter((entry) => typeof entry === 'string'),
  };
}

/** Whether `head` keeps every script of `base` and adds no hook of an existing script or of installation. */
export function onlyAddsScripts(base: ManifestTable, head: ManifestTable): boolean {
  const isHook = (name: string): boolean =>
    /^(?:prepare|(?:pre|post)?install)$/.test(name) || name.replace(/^(?:pre|post)/, '') in base;
  return (
    Object.keys(base).every((name) => base[name] === head[name]) &&
    Object.keys(head).every((name) => name in base || !isHook(name))
  );
}

/** Lists the simple commands that script `name` runs, including its hooks and the scripts that it calls. */
export function expandScript(name: string, scripts: Scripts, visited = new Set<string>()): string[] {
  if (visited.has(name)) return [];
  visited.add(name);
  return [`pre${name}`, name, `post${name}`].flatMap((scriptName) =>
    expandCommand(scripts.get(scriptName) ?? '', scripts, visited),
  );
}

function expandCommand(command: string, scripts: Scripts, visited = new Set<string>()): string[] {
  return splitCommands(command).flatMap((step) => expandSimpleCommand(step, scripts, visited));
}

function expandSimpleCommand(command: string, scripts: Scripts, visited: Set<string>): string[] {
  const [, patterns] = MULTI_SCRIPT_INVOCATION.exec(command) ?? [];
  const scriptNames = patterns?.split(/\s+/).flatMap((pattern) => listMatchingScripts(pattern, scripts)) ?? [];
  if (scriptNames.length > 0) return scriptNames.flatMap((name) => expandScript(name, scripts, visited));

  const invocation = SINGLE_SCRIPT_INVOCATION.exec(command);
  const [, name = '', rest = ''] = invocation ?? [];
  if (!invocation || !scripts.has(name) || visited.has(name) || WORKSPACE_FLAG.test(command)) return [command];
  // Keep the call's prefix (`TZ=UTC`, `c8`) and arguments (`-- --fix`), which change what the script does.
  const prefix = command.slice(0, invocation.index);
  const suffix = rest.replace(/^\s+--(?=\s|$)/, '');
  return expandScript(name, scripts, visited).map((innerStep) => `${prefix} ${innerStep}${suffix}`.trim());
}

function listMatchingScripts(word: string, scripts: Scripts): string[] {
  const pattern = word.replaceAll(/["']/g, '').replace(/^(?:npm|pnpm|yarn):/, '');
  const [prefix = '', ...wildcards] = pattern.split('*');
  return [...scripts.keys()].filter((name) => (wildcards.length > 0 ? name.startsWith(prefix) : name === prefix));
}
