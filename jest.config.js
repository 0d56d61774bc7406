const shared = {
  testEnvironment: 'node',
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2022', parser: { syntax: 'typescript' } } }] },
  roots: ['<rootDir>/test'],
};

/** Repeats the tests that use a store, each with its own database on a temporary PostgreSQL server. */
const postgres = {
  ...shared,
  displayName: 'postgres',
  testMatch: ['<rootDir>/test/{jobs,integration,store,dashboard,commands,server,workflow}/**/*.test.ts'],
  testPathIgnorePatterns: ['<rootDir>/test/integration/cli/', 'crash-sample'],
  globals: { ON_POSTGRES: true },
  globalSetup: '<rootDir>/test/support/postgres-setup.js',
  globalTeardown: '<rootDir>/test/support/postgres-teardown.js',
};

export default {
  testTimeout: 120_000,
  maxWorkers: '100%',
  workerIdleMemoryLimit: '1GB',
  projects: [
    { ...shared, displayName: 'quick', testPathIgnorePatterns: ['<rootDir>/test/(integration|system)/'] },
    { ...shared, displayName: 'integration', testMatch: ['<rootDir>/test/integration/**/*.test.ts'] },
    { ...shared, displayName: 'system', testMatch: ['<rootDir>/test/system/**/*.test.ts'] },
    // Included only when selected, so that running a single file needs no PostgreSQL and runs it once.
    ...(process.argv.includes('postgres') ? [postgres] : []),
  ],
};
