import { z } from 'zod';
import { CONFIG_PATHS, WORKFLOWS_PATH } from '../../domain/policy/protected-paths.ts';
import type { Check } from '../../domain/project.ts';
import type { Tier } from '../../domain/run/directive.ts';
import type { Plan, Task } from '../../domain/run/plan.ts';
import type { InlineComment } from '../../domain/run/spec.ts';
import type { Feedback, Lesson } from '../../domain/verdict/feedback.ts';
import { joinParagraphs, renderBullets } from '../../text/paragraphs.ts';
import type { AgentSpec } from '../agent-spec.ts';
import { AgentEscalation } from '../answer.ts';
import {
  escapeTags,
  type PromptContext,
  renderLessonsSection,
  renderPlanSections,
  renderPromptContext,
  renderRejectionSection,
  renderSection,
  SANDBOX_PROMPT,
  UNTRUSTED_INPUT_PROMPT,
} from './prompt-sections.ts';

const BuilderAnswer = z.object({ title: z.string(), summary: z.string(), escalation: AgentEscalation });
export type BuilderAnswer = z.infer<typeof BuilderAnswer>;

const SYSTEM_PROMPT = `You are the builder of a pull request. ${SANDBOX_PROMPT} Only the install tool can fetch packages. ${UNTRUSTED_INPUT_PROMPT}

Make the smallest complete change that meets the request, in the repository's style, with tests that fail without it. The request outranks any plan. Never weaken a test or a check to get it passing; change an expectation only where the request changes that behaviour. Leave ${WORKFLOWS_PATH} and ${CONFIG_PATHS[0]} alone. Comment only what code cannot say.

You are done when the checks pass. The host then commits every file that git does not ignore, so keep scratch files in /tmp, and an independent reviewer judges the diff. Answer with title (a commit subject) and summary (a few sentences for the maintainer: what changed and why).

If you cannot go on without a maintainer's decision, information or access, do not guess: set escalation to one self-contained question. Otherwise it is null.`;

export interface BuilderInput {
  promptContext: PromptContext;
  tier: Tier;
  plan: Plan | null;
  /** For a plan with several units: this builder's tasks, and the tasks already implemented in the checkout. */
  unit?: { tasks: Task[]; completed: Task[] };
  /** The requested changes to a pull request whose commits are already in the checkout. */
  revision?: { instruction: string; comments: InlineComment[] };
  feedback: Feedback | null;
  lessons: Lesson[];
  checks: Check[];
  /** A changed path must match at least one glob in each list. */
  writableGlobs: string[][];
  commitSubjects: string[];
  /** The paths of the contributing guide and the pull request template. */
  conventions: string[];
}

export function createBuilderSpec(input: BuilderInput): AgentSpec<BuilderAnswer> {
  const { promptContext, unit, revision, feedback, lessons, checks, commitSubjects, conventions } = input;
  const formatTaskIds = (tasks: Task[]): string => tasks.map(({ id }) => id).join(', ');
  return {
    role: 'builder',
    tier: input.tier,
    effort: 'high',
    tools: ['bash', 'editor', 'install'],
    system: SYSTEM_PROMPT,
    prompt: joinParagraphs(
      renderPromptContext(promptContext),
      renderPlanSections(input.plan),
      unit && `Build only ${formatTaskIds(unit.tasks)}; other builders do the rest.`,
      unit && unit.completed.length > 0 && `Already in the checkout: ${formatTaskIds(unit.completed)}.`,
      revision &&
        'The request is built already (`git show` has it). Make only this revision, and title and summarise only that:',
      revision &&
        renderSection(
          'revision',
          joinParagraphs(escapeTags(revision.instruction), ...revision.comments.map(renderInlineComment)),
        ),
      (feedback !== null || lessons.length > 0) &&
        'An earlier try was rejected and thrown away; none of it is in the checkout. Write your own, and avoid its faults:',
      renderRejectionSection(feedback),
      renderLessonsSection(lessons),
      checks.length > 0
        ? `Checks:\n${renderBullets(checks.map(({ run, required }) => (required ? run : `${run} (optional)`)))}`
        : 'This repository has no known checks. Test your work in whatever way it allows.',
      ...input.writableGlobs.map((globs) => `You may change only paths that match: ${globs.join(', ')}`),
      conventions.length > 0 && `Conventions: ${conventions.join(', ')}`,
      `Recent commit subjects:\n${renderBullets(commitSubjects.map(escapeTags))}`,
    ),
    images: promptContext.request.images,
    answerSchema: BuilderAnswer,
  };
}

function renderInlineComment({ path, hunk, text }: InlineComment): string {
  return escapeTags(`On the last line of this part of ${path}:\n\`\`\`diff\n${hunk}\n\`\`\`\n${text}`);
}
