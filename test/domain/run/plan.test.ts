import fc from 'fast-check';
import { validatePlan } from '../../../src/domain/run/plan.ts';
import { groupTasks } from '../../../src/domain/run/units.ts';

const createTask = (id, overrides = {}) => ({
  id,
  title: id,
  type: 'code',
  complexity: 'simple',
  target: 'src/a.ts',
  acceptance_refs: ['A1'],
  dependencies: [],
  ...overrides,
});
const createPlan = (...tasks) => ({ design: '', criteria: [{ id: 'A1', text: 'Works' }], tasks });
const listIds = (tasks) => tasks.map(({ id }) => id);

test.each([
  [createPlan(), 'no tasks'],
  [{ ...createPlan(createTask('a')), criteria: [] }, 'no acceptance criteria'],
  [createPlan(createTask('a'), createTask('a')), 'More than one task has the id "a"'],
  [createPlan(createTask(' ')), 'empty id'],
  [createPlan(createTask('a', { acceptance_refs: ['A2'] })), '"A2", which is not a criterion'],
  [createPlan(createTask('a', { acceptance_refs: [] })), 'No task covers criterion "A1"'],
  [createPlan(createTask('a', { dependencies: ['b'] })), '"b", which is not a task'],
  [createPlan(createTask('a', { dependencies: ['b'] }), createTask('b', { type: 'docs' })), 'depends on docs task "b"'],
  [createPlan(createTask('a', { dependencies: ['b'] }), createTask('b', { dependencies: ['b'] })), 'cycle: "b" -> "b"'],
  [createPlan(...Array.from({ length: 21 }, (_, index) => createTask(`t${index}`))), 'at most 20'],
])('reports the error in invalid plan %#', (invalidPlan, problem) => {
  expect(validatePlan(invalidPlan)).toContainEqual(expect.stringContaining(problem));
});

test('groups up to three simple tasks, puts docs last and returns other docs targets as follow-ups', () => {
  const { units, followUps } = groupTasks(
    createPlan(
      createTask('guide', { type: 'docs', target: './docs/guide.md' }),
      createTask('a', { dependencies: ['core'] }),
      createTask('core', { complexity: 'complex' }),
      ...['b', 'c', 'd'].map((id) => createTask(id)),
      createTask('e', { complexity: 'medium' }),
      createTask('wiki', { type: 'docs', target: 'docs/../src/a.ts' }),
    ),
    ['docs/**'],
  );
  expect(units.map(({ tasks }) => listIds(tasks))).toEqual([['core'], ['a', 'b', 'c'], ['d'], ['e'], ['guide']]);
  expect(listIds(followUps)).toEqual(['wiki']);
});

const taskArbitrary = fc.record({
  type: fc.constantFrom('code', 'code', 'docs'),
  complexity: fc.constantFrom('simple', 'simple', 'medium', 'complex'),
  target: fc.constantFrom('docs/a.md', 'src/a.ts'),
  dependencyIndexes: fc.array(fc.nat(11), { maxLength: 3 }),
});
const validPlanArbitrary = fc
  .array(taskArbitrary, { minLength: 1, maxLength: 12 })
  .map((taskSpecs) =>
    taskSpecs.map(({ dependencyIndexes, ...overrides }, index) => {
      const validIndexes = dependencyIndexes.filter(
        (dependencyIndex) =>
          dependencyIndex < index && (overrides.type === 'docs' || taskSpecs[dependencyIndex].type === 'code'),
      );
      return createTask(`t${index}`, {
        ...overrides,
        dependencies: validIndexes.map((dependencyIndex) => `t${dependencyIndex}`),
      });
    }),
  )
  .chain((tasks) => fc.shuffledSubarray(tasks, { minLength: tasks.length }))
  .map((tasks) => createPlan(...tasks));

test('assigns each task once, after its dependencies, to a unit of the same type', () => {
  const property = fc.property(validPlanArbitrary, (validPlan) => {
    expect(validatePlan(validPlan)).toEqual([]);
    const { units, followUps } = groupTasks(validPlan, ['docs/**']);
    const groupedTasks = units.flatMap(({ tasks }) => tasks);
    expect(listIds([...groupedTasks, ...followUps]).sort()).toEqual(listIds(validPlan.tasks).sort());
    for (const [index, { dependencies }] of groupedTasks.entries()) {
      for (const id of dependencies) expect(listIds(groupedTasks).indexOf(id)).toBeLessThan(index);
    }
    for (const unit of units) {
      expect(unit.tasks.every(({ type }) => type === unit.type)).toBe(true);
      if (unit.type === 'docs') expect(unit).toBe(units.at(-1));
      else expect(unit.tasks.length).toBeLessThanOrEqual(unit.complexity === 'simple' ? 3 : 1);
    }
  });
  fc.assert(property, { seed: 7, numRuns: 200 });
});
