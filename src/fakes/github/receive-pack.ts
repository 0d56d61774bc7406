import { hasPermission } from './access.ts';
import { handleBranchUpdate } from './pull-requests.ts';
import type { RepositoryState, Token } from './state.ts';

const FLUSH_PACKET = '0000';
const RULE_VIOLATION = 'push declined due to repository rule violations';

export interface RefUpdate {
  ref: string;
  before: string | null;
  after: string | null;
}

export interface PushRequest {
  updates: RefUpdate[];
  sideband: boolean;
  pack: Buffer;
  body: Buffer;
}

export function encodePacketLine(text: string): string {
  return (Buffer.byteLength(text) + 4).toString(16).padStart(4, '0') + text;
}

/** `body` consists of pkt-lines of the form `<old> <new> <ref>`, a flush packet and the packfile. */
export function parsePushRequest(body: Buffer): PushRequest {
  const lines: string[] = [];
  let offset = 0;
  for (let size; (size = Number.parseInt(body.toString('ascii', offset, offset + 4), 16)) > 0; offset += size) {
    lines.push(body.toString('utf8', offset + 4, offset + size));
  }
  const parseObjectId = (sha = ''): string | null => (/^0+$/.test(sha) ? null : sha);
  const updates = lines.flatMap((line) => {
    const [, before, after, ref] = /^(\w{40}) (\w{40}) ([^\0\n]+)/.exec(line) ?? [];
    return ref === undefined ? [] : [{ ref, before: parseObjectId(before), after: parseObjectId(after) }];
  });
  return {
    updates,
    sideband: lines.some((line) => line.includes(' side-band')),
    pack: body.subarray(offset + 4),
    body,
  };
}

/** Checks GitHub's push rules, then runs `git receive-pack`. If one ref update violates a rule, all are rejected. */
export function receivePack(repository: RepositoryState, token: Token, push: PushRequest): Promise<Buffer | string> {
  const { git, state } = repository;
  return repository.runExclusively(async () => {
    if (push.pack.length > 0) await git.runGit(['unpack-objects', '-q'], push.pack);
    for (const update of push.updates) {
      const violation = await findViolation(repository, token, update);
      if (violation === null) continue;
      state.refusals.push(`push ${repository.fullName} ${update.ref}: ${violation}`);
      return encodeRejection(push, violation);
    }

    const report = await git.runGit(['receive-pack', '--stateless-rpc', '.'], push.body);
    for (const { ref, after } of push.updates) {
      if (!ref.startsWith('refs/heads/') || !report.includes(`ok ${ref}\n`)) continue;
      await handleBranchUpdate(repository, ref.slice('refs/heads/'.length), after, state.app.bot);
    }
    return report;
  });
}

async function findViolation(
  { git, ruleset }: RepositoryState,
  token: Token,
  update: RefUpdate,
): Promise<string | null> {
  const { ref, before, after } = update;
  if (ref.startsWith('refs/pull/')) return 'deny updating a hidden ref';
  if (after === null) return ruleset.deletion ? RULE_VIOLATION : null;
  if (before === null && ruleset.creation) return RULE_VIOLATION;
  if (before !== null && ruleset.forcePush && (await git.tryReadOutput('merge-base', before, after)) !== before) {
    return RULE_VIOLATION;
  }
  if (hasPermission(token, 'workflows', 'write')) return null;
  const logArgs = ['log', '-m', '--format=', '--name-only', after, '--not', '--branches'];
  const workflowPath = (await git.readOutput(...logArgs, '--', '.github/workflows')).trim().split('\n')[0];
  if (!workflowPath) return null;
  return `refusing to allow a GitHub App to create or update workflow \`${workflowPath}\` without \`workflows\` permission`;
}

function encodeRejection({ updates, sideband }: PushRequest, violation: string): string {
  const lines = ['unpack ok\n', ...updates.map(({ ref }) => `ng ${ref} ${violation}\n`)];
  const report = lines.map(encodePacketLine).join('') + FLUSH_PACKET;
  if (!sideband) return report;
  const notice =
    violation === RULE_VIOLATION ? encodePacketLine('\x02error: GH013: Repository rule violations found.\n') : '';
  return notice + encodePacketLine(`\x01${report}`) + FLUSH_PACKET;
}
