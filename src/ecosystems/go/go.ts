import {
  chainCommands,
  createInstallPlan,
  createNameMatcher,
  type Ecosystem,
  type EcosystemProject,
  readRootFile,
  type RepositoryRoot,
} from '../ecosystem.ts';

const MODULE_PATTERN = /^[a-z\d][a-z\d-]*(?:\.[a-z\d-]+)+(?:\/\w[\w.~-]*)+(?:@\w[\w.+-]*)?$/i;
const NON_DEPENDENCY_LINE = /^\s*(?:(?:module\s+\S+|go\s+[\d.]+)\s*)?(?:\/\/.*)?\s*$/;
// `gofmt -l` exits with 0 even when it lists unformatted files.
const FORMAT_COMMAND = chainCommands(
  "unformatted=$(git ls-files -zco --exclude-standard '*.go' ':!:*vendor/*' ':!:*testdata/*' | xargs -0r gofmt -l)",
  'echo "$unformatted"',
  'test -z "$unformatted"',
);

export const go: Ecosystem = {
  displayName: 'Go',
  detect: detectGo,
  isManifest: createNameMatcher('go.mod', 'go.sum', 'go.work', 'go.work.sum'),
  testFileGlobs: ['**/*_test.go'],
  isToolConfig: createNameMatcher(/^\.golangci\.\w+$/),
  sandbox: {
    programs: ['go'],
    homeBinDirectories: ['go/bin'],
    homeCaches: ['go/pkg/mod/cache/download'],
    registryHosts: ['proxy.golang.org', 'sum.golang.org'],
  },
};

async function detectGo(root: RepositoryRoot): Promise<EcosystemProject | null> {
  const manifest = await readRootFile(root, 'go.mod');
  const isWorkspace = root.names.has('go.work');
  if (manifest === null && !isWorkspace) return null;
  const isVendored = root.names.has('vendor') && (await root.files.read('vendor/modules.txt')) !== null;
  const hasNoDependencies = !isWorkspace && manifest?.split('\n').every((line) => NON_DEPENDENCY_LINE.test(line));
  const packages = isWorkspace ? "$(go list -m -f '{{.Path}}/...')" : './...';
  return {
    setup: isVendored || hasNoDependencies ? null : 'go mod download',
    checks: { format: FORMAT_COMMAND, lint: `go vet ${packages}`, test: `go test ${packages}` },
    installer: {
      packagePattern: MODULE_PATTERN,
      planInstall(modules) {
        const updateCommand = modules.length > 0 ? `go get ${modules.join(' ')}` : 'go mod tidy';
        return createInstallPlan(updateCommand, isVendored && 'go mod vendor');
      },
    },
  };
}
