import { MAX_PATCH_BYTES } from '../domain/change.ts';
import { CONFIG_PATHS } from '../domain/policy/protected-paths.ts';
import type { BudgetLimit } from '../domain/run/budget.ts';
import type { Escalation, EscalationDetails, EscalationReason } from '../domain/run/escalation.ts';
import { formatAttemptBranch } from '../domain/run/spec.ts';

type Wording = [reason: EscalationReason, question: string];

const CONFIG_FILE = `\`${CONFIG_PATHS[0]}\``;
const DEFAULT_QUESTION = 'What should the next attempt do differently?';
const PUSH_REFUSED = 'The repository refused the push.';

/** Maps `details.code` to the public `reason` and the question for the maintainer. */
export function renderEscalation(details: EscalationDetails): Escalation {
  const [reason, question] = getWording(details);
  return { reason, question, ...(details.output !== undefined && { output: details.output }) };
}

const FIXED_WORDINGS = {
  unexpected_error: [
    'service_error',
    'Nothing is known to be wrong with the request. Try again, and if this recurs, show the error to the operator.',
  ],
  disk_full: ['service_error', "The disk of Mulligan's machine is full. Have the operator make room."],
  workflow_upgraded: [
    'service_error',
    'Mulligan was upgraded during this run, and the new version cannot go on with it. Start it again.',
  ],
  repository_gone: ['service_error', 'Mulligan can no longer reach the repository.'],
  github_outage: ['service_error', 'GitHub kept failing. Try again when it has recovered.'],
  model_outage: ['service_error', 'The Anthropic API kept failing. Try again when it has recovered.'],
  model_key_rejected: ['service_error', 'Anthropic refused the key. Have the operator check `ANTHROPIC_API_KEY`.'],
  model_retention_required: [
    'service_error',
    'This model needs 30-day data retention. Have the operator turn that on, or set `DEEP_MODEL=claude-opus-5-5`.',
  ],
  model_request_rejected: ['service_error', 'Anthropic refused the request. Have the operator run `mulligan doctor`.'],
  model_answer_unusable: [
    'service_error',
    'The model gave an unusable answer twice in a row. Trying again usually fixes this.',
  ],
  model_spend_limit: [
    'limit_reached',
    "The Anthropic account's spend limit is reached. Have the operator raise it or add credit.",
  ],
  context_exceeded: [
    'limit_reached',
    "The work no longer fits in the model's context. Can the request be split into smaller ones?",
  ],
  diff_too_large: [
    'limit_reached',
    `The diff is larger than ${Math.round(MAX_PATCH_BYTES / 1e6)} MB. Can the pull request be split?`,
  ],
  setup_network_failed: [
    'setup_failed',
    'Setup could not reach a package registry, or ran out of time. Try again later.',
  ],
  setup_command_failed: [
    'setup_failed',
    `Which command sets this repository up? Put it under \`setup\` in ${CONFIG_FILE}.`,
  ],
  invalid_plan: ['invalid_plan', 'Can you restate the request, or split it into smaller ones?'],
  only_follow_ups: [
    'no_change',
    `Every planned task is documentation outside the \`docs\` globs. Should ${CONFIG_FILE} list those paths?`,
  ],
  builder_changed_nothing: ['no_change', 'Is there still something to do? If so, what should be different?'],
  empty_pull_request: ['no_change', 'The pull request changes no file. Is its base the right one?'],
  forbidden_change: [
    'policy_violation',
    'Can this be done without what the policy forbids? If not, that part needs a person.',
  ],
  release_push_refused: [
    'policy_violation',
    `${PUSH_REFUSED} Can the rules let Mulligan move its own branches? If not, set \`hold_ci: false\` in ${CONFIG_FILE}.`,
  ],
  revision_push_refused: ['policy_violation', `${PUSH_REFUSED} Can the rules let Mulligan push to its own branches?`],
  repeated_tree: [
    'repeated_failure',
    `A fresh builder wrote exactly the change that was rejected before. ${DEFAULT_QUESTION}`,
  ],
} satisfies Record<string, Wording>;

function getWording(details: EscalationDetails): Wording {
  switch (details.code) {
    case 'agent_question':
      return [details.reason, details.question || DEFAULT_QUESTION];
    case 'budget_exhausted':
      return ['limit_reached', renderBudgetQuestion(details.limit, details.value)];
    case 'model_refused': {
      const category = details.category ? ` (category: ${details.category})` : '';
      return [
        'model_refused',
        `The model declined this work${category}. If the request is benign, can you say more about its purpose?`,
      ];
    }
    case 'repeated_crash':
      return [
        'service_error',
        `Mulligan went down ${details.crashCount} times at the same point of this run. Have the operator look at its logs.`,
      ];
    case 'branch_missing':
      return [
        'setup_failed',
        `There is no branch \`${details.branch}\` to build on. Push a first commit to it, or name another as \`base\`.`,
      ];
    case 'unrelated_history':
      return ['setup_failed', `The pull request shares no history with \`${details.branch}\`. Is that the right base?`];
    case 'branch_push_refused':
      return [
        'policy_violation',
        `${PUSH_REFUSED} Can the rules let Mulligan push \`${details.branchPrefix}-*\` branches?`,
      ];
    case 'branch_names_taken':
      return [
        'policy_violation',
        `${PUSH_REFUSED} Can you delete the old \`${formatAttemptBranch(details.branchPrefix, '*')}\` branches?`,
      ];
    case 'setup_program_missing':
      return [
        'setup_failed',
        `Setup needs \`${details.program}\`, which the sandbox lacks. Have the operator install it, or name its directory in \`SANDBOX_PATHS\`.`,
      ];
    case 'setup_hosts_refused': {
      const hosts = details.hosts.map((host) => `\`${host}\``).join(', ');
      return [
        'setup_failed',
        `Setup tried to reach ${hosts}, which the sandbox does not allow. If that is safe, have the operator add it to \`SANDBOX_HOSTS\`.`,
      ];
    }
    case 'branch_creation_failed':
      return [
        'service_error',
        `The branch could not be made. Take the work with \`git apply\` from the patches in ${details.artifactsDirectory}.`,
      ];
    default:
      return FIXED_WORDINGS[details.code];
  }
}

function renderBudgetQuestion(limit: BudgetLimit, value: number): string {
  const advice = `Raise \`limits.${limit}\` in ${CONFIG_FILE}, or narrow the request.`;
  return {
    dailyUsd: `The daily limit of $${value} is spent. Wait for midnight UTC, or have the operator raise \`MAX_DAILY_USD\`.`,
    usd: `The run's limit of $${value} is spent. ${advice} The operator's \`MAX_RUN_USD\` caps it.`,
    minutes: `The run used its ${value} minutes of agent time. ${advice}`,
    threads: `The run used its ${value} agent threads. ${advice}`,
    turns: `An agent used its ${value} turns. ${advice}`,
    tokens: `An agent used its ${value.toLocaleString('en-US')} tokens. ${advice}`,
  }[limit];
}
