/** The directories of `src`, lowest first. Each may import only those before it, type-only imports included. */
const LAYERS = [
  'text',
  'system',
  'domain',
  'config',
  'ecosystems',
  'git',
  'store',
  'reports',
  'sandbox',
  'workspace',
  'agents',
  'checks',
  'workflow',
  'commands',
  'github',
  'dashboard',
  'local',
  'server',
  'fakes',
  'cli',
];

/** Packages that only the listed layers may import. */
const PACKAGE_OWNERS = {
  probot: ['github'],
  '@octokit/*': ['github'],
  '@anthropic-ai/**': ['agents'],
  '{node:,}child_process': ['system', 'git', 'sandbox'],
  execa: ['system', 'git', 'sandbox'],
};

function restrictImports(files, layer, forbiddenLayers) {
  // Patterns are anchored at `src`, because a subdirectory such as `fakes/github` can share a layer's name.
  const sourceRoot = '../'.repeat(files.split('/').length - 2);
  const group = [
    ...forbiddenLayers.map((forbidden) => `${sourceRoot}${forbidden}/**`),
    ...Object.keys(PACKAGE_OWNERS).filter((name) => !PACKAGE_OWNERS[name].includes(layer)),
  ];
  const message = `\`${layer}\` may not import this. See the layers in docs/architecture.md.`;
  return {
    files: [files],
    rules: { 'no-restricted-imports': ['error', { patterns: [{ group, message }] }] },
  };
}

/** One override for each nesting depth. Of `src`, only the demo may import `fakes`. */
function restrictLayer(layer, index) {
  const forbiddenLayers = layer === 'cli' ? ['fakes'] : LAYERS.slice(index + 1);
  return ['', '*/', '*/*/'].map((depth) => restrictImports(`src/${layer}/${depth}*.ts`, layer, forbiddenLayers));
}

export default {
  plugins: ['typescript', 'unicorn', 'oxc', 'import', 'jest'],
  categories: { correctness: 'error' },
  ignorePatterns: ['dist'],
  rules: {
    eqeqeq: 'error',
    'import/no-cycle': ['error', { ignoreTypes: false }],
    'jest/require-to-throw-message': 'off',
    'jest/no-conditional-expect': 'off',
    'jest/expect-expect': ['error', { assertFunctionNames: ['expect', 'expect*'] }],
  },
  overrides: [
    {
      files: ['src/**'],
      rules: {
        'typescript/no-explicit-any': 'error',
        'typescript/no-non-null-assertion': 'error',
        'typescript/explicit-function-return-type': ['error', { allowExpressions: true }],
        'typescript/no-misused-promises': 'error',
        'typescript/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
      },
    },
    ...LAYERS.flatMap(restrictLayer),
    restrictImports('src/cli/demo/*.ts', 'cli', []),
  ],
};
