import type { Tree } from './memory-tree.ts';

export interface SampleProject {
  /** A project with one dependency, if the ecosystem has a package manager, and a test check. */
  tree: Tree;
  /** The paths in `tree` that have each role. */
  manifests: string[];
  testFiles: string[];
  definitionFiles: string[];
  /** A valid argument for the installer. */
  packageName?: string;
  /** New contents for files in `tree`. Each weakens a manifest setting, a check script or an inline test. */
  weakeningEdits: Tree;
  /** Output of the ecosystem's tools that reports the program `absent` as missing. */
  missingProgramOutput?: string;
}

/** One sample for each entry of `ECOSYSTEMS`, keyed by its `displayName`. */
export const SAMPLE_PROJECTS: Record<string, SampleProject> = {
  'npm, pnpm, yarn': {
    tree: {
      'package.json': { scripts: { test: 'jest' }, devDependencies: { jest: '^30' } },
      'package-lock.json': {},
      'jest.config.js': '',
      'sum.js': '',
      'sum.test.js': '',
    },
    manifests: ['package.json', 'package-lock.json'],
    testFiles: ['sum.test.js'],
    definitionFiles: ['jest.config.js'],
    packageName: 'ms@^2',
    weakeningEdits: { 'package.json': { scripts: { test: 'true' }, devDependencies: { jest: '^30' } } },
    missingProgramOutput: 'Error: spawn absent ENOENT',
  },
  Python: {
    tree: {
      'pyproject.toml': '[project]\ndependencies = ["six"]\n[tool.pytest]\n',
      'uv.lock': '',
      'conftest.py': '',
      'tox.ini': '',
      'sum.py': '',
      'test_sum.py': '',
    },
    manifests: ['pyproject.toml', 'uv.lock'],
    testFiles: ['test_sum.py'],
    definitionFiles: ['conftest.py', 'tox.ini'],
    packageName: 'httpx>=0.27',
    weakeningEdits: { 'pyproject.toml': '[project]\ndependencies = ["six"]\n[tool.pytest]\naddopts = "-k none"\n' },
    missingProgramOutput: '/usr/bin/python3: No module named absent',
  },
  Go: {
    tree: {
      'go.mod': 'module example.com/a\nrequire example.com/b v1.0.0\n',
      'go.sum': '',
      '.golangci.yml': 'linters:\n',
      'sum.go': '',
      'sum_test.go': '',
    },
    manifests: ['go.mod', 'go.sum'],
    testFiles: ['sum_test.go'],
    definitionFiles: ['.golangci.yml'],
    packageName: 'golang.org/x/text@v0.14.0',
    weakeningEdits: { '.golangci.yml': 'linters:\n  exclusions: all\n' },
  },
  Cargo: {
    tree: {
      'Cargo.toml': '[dependencies]\nlog = "0.4"\n',
      'Cargo.lock': '',
      '.cargo/config.toml': '',
      'src/lib.rs': '#[test]\nfn adds() { assert_eq!(1 + 2, 3); }\n',
      'src/tests.rs': '',
    },
    manifests: ['Cargo.toml', 'Cargo.lock'],
    testFiles: ['src/tests.rs'],
    definitionFiles: ['.cargo/config.toml'],
    packageName: 'log@0.4',
    weakeningEdits: {
      'Cargo.toml': '[dependencies]\nlog = "0.4"\n[lib]\ntest = false\n',
      'src/lib.rs': '#[test]\nfn adds() {}\n',
    },
    missingProgramOutput: 'error: no such command: `absent`',
  },
  Make: {
    tree: { Makefile: 'test:\n\t./run\n', 'rules.mk': '', 'sum.c': '' },
    manifests: [],
    testFiles: [],
    definitionFiles: ['Makefile', 'rules.mk'],
    weakeningEdits: { Makefile: 'test:\n\ttrue\n' },
    missingProgramOutput: 'make: absent: No such file or directory',
  },
};
