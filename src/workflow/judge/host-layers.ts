import { runChecks } from '../../checks/checker.ts';
import { evaluateTestIntegrity, probeTests, runNewTestsOnBase } from '../../checks/integrity/integrity.ts';
import { groupTasks } from '../../domain/run/units.ts';
import { createEnvelope } from '../../domain/verdict/verdict.ts';
import type { EvidenceLayer } from './evidence-layer.ts';

// The evidence layers that call no model.

export const planLayer: EvidenceLayer = {
  appliesTo: ({ unit }) => !unit,
  prepare({ project }, { plan }) {
    const warnings = (plan ? groupTasks(plan, project.docs).followUps : []).map(({ id, title, target }) => ({
      what: `Follow-up, not done: ${id}, ${title}`,
      why: `\`${target}\` is outside the \`docs\` globs.`,
    }));
    return { envelope: warnings.length > 0 ? createEnvelope('plan', { warnings }) : null };
  },
};

export const cleanerLayer: EvidenceLayer = {
  appliesTo: ({ unit }) => !unit,
  prepare: (_, { cleanup }) => ({ envelope: cleanup }),
};

export const checkerLayer: EvidenceLayer = {
  appliesTo: ({ unit }) => !unit || unit.complexity === 'complex',
  async prepare(environment, { tree }) {
    const { envelope, reports } = await runChecks(environment, tree);
    return { envelope, checks: reports };
  },
};

export const integrityLayer: EvidenceLayer = {
  appliesTo: ({ unit }) => !unit,
  prepare: async (environment, { tree }, { checks }) => ({ testProbe: await probeTests(environment, tree, checks) }),
  gather: async (environment, _, { testProbe }) => ({
    newTestsFailOnBase: testProbe && (await runNewTestsOnBase(environment, testProbe)),
  }),
  async evaluate(environment, _, { testProbe, newTestsFailOnBase = null, review }) {
    const justified = review?.justified_test_changes ?? [];
    return {
      envelope: testProbe && (await evaluateTestIntegrity(environment, testProbe, { newTestsFailOnBase, justified })),
    };
  },
};
