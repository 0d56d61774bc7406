import { z } from 'zod';
import type { Plan } from '../../domain/run/plan.ts';
import type { Lesson } from '../../domain/verdict/feedback.ts';
import { joinParagraphs } from '../../text/paragraphs.ts';
import type { AgentSpec } from '../agent-spec.ts';
import { AgentEscalation } from '../answer.ts';
import {
  type PromptContext,
  renderLessonsSection,
  renderPlanSections,
  renderPromptContext,
  SANDBOX_PROMPT,
  UNTRUSTED_INPUT_PROMPT,
} from './prompt-sections.ts';

export const PlannerAnswer = z.object({
  design: z.string(),
  criteria: z.array(z.object({ id: z.string(), text: z.string() })),
  tasks: z.array(
    z.object({
      id: z.string(),
      title: z.string(),
      type: z.enum(['code', 'docs']),
      complexity: z.enum(['simple', 'medium', 'complex']),
      target: z.string(),
      acceptance_refs: z.array(z.string()),
      dependencies: z.array(z.string()),
    }),
  ),
  escalation: AgentEscalation,
});
export type PlannerAnswer = z.infer<typeof PlannerAnswer>;

const SYSTEM_PROMPT = `You are the planner of a pull request. Read enough of the repository to plan the request; builders who see the request and your plan will write it. ${SANDBOX_PROMPT} Nothing you change is kept. ${UNTRUSTED_INPUT_PROMPT}

design: a paragraph on the approach, where it goes, and any trap that you found.
criteria (AC1, ...): observable outcomes that cover the whole request, not only its examples. They cannot be changed later and failing one rejects the work, so add no wishes of your own, and guard only specific behaviour that the obvious change would break.
tasks (T1, ...): as few as the work allows; most requests need one. Each includes its own tests and leaves the checks passing. Every criterion is in some task's acceptance_refs. target is the main file's path. dependencies are the tasks to build first. complexity sets the depth of review: simple (mechanical), medium (ordinary), or complex (risky or far-reaching). Type docs is for documentation files only, and no code task may depend on one.

Settle small doubts from the repository's conventions. Only if a maintainer must decide or supply something, or the work cannot be done offline, set escalation to one self-contained question and leave the rest empty.`;

export interface PlannerInput {
  promptContext: PromptContext;
  lessons: Lesson[];
  /** The plan to replace. The new plan must keep its criteria. */
  failedPlan: Plan | null;
}

export function createPlannerSpec({ promptContext, lessons, failedPlan }: PlannerInput): AgentSpec<PlannerAnswer> {
  return {
    role: 'planner',
    tier: 'deep',
    effort: 'medium',
    tools: ['bash'],
    system: SYSTEM_PROMPT,
    prompt: joinParagraphs(
      renderPromptContext(promptContext),
      failedPlan &&
        'An attempt on this plan was rejected. Write a better one. The criteria are fixed: repeat them as they are.',
      renderPlanSections(failedPlan),
      lessons.length > 0 && 'Earlier attempts were thrown away. Plan around what they taught:',
      renderLessonsSection(lessons),
    ),
    images: promptContext.request.images,
    answerSchema: PlannerAnswer,
  };
}
