import { createEnvelope } from '../../../src/domain/verdict/verdict.ts';
import { openEnvironment } from '../../../src/workflow/environment.ts';
import { judgeChange, judgeUnit } from '../../../src/workflow/judge/judge.ts';
import { adoptPlan } from '../../../src/workflow/stages/plan.ts';
import { BROKEN_SOURCE, CART_PROJECT, CORRECT_SOURCE, createTask } from '../../support/cart.ts';
import { createRepository } from '../../support/repository.ts';
import { claimRun, createSpec, createSubject, openServices } from '../fixture.ts';

const CLEANUP = createEnvelope('cleaner');
// T2 is outside the `docs` globs, so the plan layer reports it as a follow-up.
const PLAN = {
  design: 'Multiply in total().',
  criteria: [{ id: 'AC1', text: 'Three items at 5 come to 15.' }],
  tasks: [createTask('T1'), createTask('T2', { type: 'docs', target: 'website/cart.html' })],
};

/** Sets up the cart project, and returns a tree that differs from its base by `files`. */
async function prepareChange(files) {
  const repository = await createRepository(CART_PROJECT);
  const commit = await repository.commit(files);
  const { services, store, model } = await openServices();
  const spec = createSpec();
  const projectOverrides = { ...spec.projectOverrides, setup: null };
  await store.runs.create('run', createSubject({ cloneUrl: repository.path }), { ...spec, projectOverrides });
  const context = await claimRun(services, 'run');
  await context.forge.fetchRef('refs/heads/main');
  const environment = await openEnvironment(context, { branch: 'main', commit: repository.head });
  adoptPlan(environment, PLAN);
  return {
    environment,
    tree: await environment.mirror.getTree(commit),
    listCalledRoles: () => model.requests.map(({ role }) => role).toSorted(),
  };
}

const listLayers = ({ envelopes }) => envelopes.map(({ layer }) => layer);

test('lists the envelopes in layer order, and calls no model again for the same tree', async () => {
  const { environment, tree, listCalledRoles } = await prepareChange({
    'src/cart.js': CORRECT_SOURCE,
    'test/quantity.test.js': `require('node:assert').equal(require('../src/cart.js').total([{ price: 5, qty: 3 }]), 15);\n`,
  });

  const verdict = await judgeChange(environment, tree, CLEANUP);

  expect(listLayers(verdict)).toEqual(['plan', 'cleaner', 'checker', 'integrity', 'reviewer', 'verifier']);
  expect(verdict).toMatchObject({ tree, readiness: 'WARN', criteria: [{ id: 'AC1', status: 'satisfied' }] });
  expect(await judgeChange(environment, tree, CLEANUP)).toEqual(verdict);
  expect(listCalledRoles()).toEqual(['reviewer', 'verifier']);
});

test('calls no model when a required check fails', async () => {
  const { environment, tree, listCalledRoles } = await prepareChange({ 'src/cart.js': BROKEN_SOURCE });

  const verdict = await judgeChange(environment, tree, CLEANUP);

  expect(verdict).toMatchObject({ readiness: 'FAIL', summary: null, checks: [{ outcome: 'broken' }] });
  expect(listLayers(verdict)).toEqual(['plan', 'cleaner', 'checker', 'reviewer']);
  expect(verdict.envelopes.at(-1)?.skipped).toBe('A required check failed first.');
  expect(listCalledRoles()).toEqual([]);
});

test('judges a unit by the reviewer, adds the checks if it is complex, and skips it if it is empty', async () => {
  const { environment, tree, listCalledRoles } = await prepareChange({ 'src/cart.js': CORRECT_SOURCE });
  const listUnitLayers = async (complexity, unitTree) => {
    const unit = { type: 'code', complexity, tasks: [createTask('T1', { complexity })] };
    return listLayers(await judgeUnit(environment, { from: environment.baseTree, tree: unitTree, unit }));
  };

  expect(await listUnitLayers('medium', tree)).toEqual(['reviewer']);
  expect(await listUnitLayers('complex', tree)).toEqual(['checker', 'reviewer']);
  expect(await listUnitLayers('complex', environment.baseTree)).toEqual([]);
  expect(listCalledRoles()).toEqual(['reviewer', 'reviewer']);
});
