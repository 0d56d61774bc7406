import { posix } from 'node:path';
import PQueue from 'p-queue';
import type { Change, FileChange } from '../../domain/change.ts';
import type { InlineTests, PathMatcher } from '../../ecosystems/ecosystem.ts';
import { ECOSYSTEMS } from '../../ecosystems/registry.ts';
import { createGlobMatcher } from '../../text/globs.ts';
import { findCheckScripts, isDefinitionFile, weakensChecks } from './definitions.ts';
import { diffSettings, findManifestSettings } from './manifest-settings.ts';
import { suppressesOtherTests } from './suppression.ts';
import { classifyEdit, type EditKind, type FileVersionReader, type RestoreEdit, type TestEdit } from './test-edit.ts';

export interface TestChanges {
  /** Head paths of the test files, fixtures and snapshots that have added content. */
  newTests: string[];
  /** Whether anything other than tests changed. */
  changesCode: boolean;
  /** Whether a line added to a test can stop the tests in other files from running or from failing. */
  suppressesOtherTests: boolean;
  /** Edits to existing tests and check definitions. A renamed file is listed under its old path. */
  edits: TestEdit[];
}

interface InspectionContext {
  reader: FileVersionReader;
  isTest: PathMatcher;
  isDefinition: PathMatcher;
  isInNewPackage: PathMatcher;
}

/** Inspecting one file can spawn two git processes. */
const FILE_CONCURRENCY = 8;

/** Statically analyzes how `change` affects the tests and the definitions of the checks that run `commands`. */
export async function inspectTestChanges(
  change: Change,
  testGlobs: string[],
  reader: FileVersionReader,
  commands: string[] = [],
): Promise<TestChanges> {
  const isTest = createGlobMatcher(testGlobs);
  const scriptPaths = await findCheckScripts(commands, (path) => reader.readBase(path));
  const newPackages = new Set(
    change.files
      .filter(
        ({ status, path }) => status === 'added' && findManifestSettings(path) && path.includes('/') && !isTest(path),
      )
      .map(({ path }) => posix.dirname(path)),
  );
  const context: InspectionContext = {
    reader,
    isTest,
    isDefinition: (path) => isDefinitionFile(path) || (scriptPaths.has(path) && !isTest(path)),
    isInNewPackage: (path) => listParentDirectories(path).some((directory) => newPackages.has(directory)),
  };

  const queue = new PQueue({ concurrency: FILE_CONCURRENCY });
  const edits = await queue.addAll(change.files.map((file) => () => inspectFile(file, context)));
  const extendedTests = change.files.filter(
    ({ status, path, binary, added }) => status !== 'deleted' && isTest(path) && (binary || added.length > 0),
  );
  return {
    newTests: extendedTests.map(({ path }) => path),
    changesCode: change.files.some(({ path, oldPath }) => !isTest(path) || !isTest(oldPath)),
    suppressesOtherTests: extendedTests.some((file) => getAddedLines(file).some(suppressesOtherTests)),
    edits: edits.filter((edit) => edit !== null),
  };
}

async function inspectFile(file: FileChange, context: InspectionContext): Promise<TestEdit | null> {
  const { oldPath, status } = file;
  if (status !== 'added') {
    if (context.isDefinition(oldPath)) return inspectExistingFile(file, 'definition', context);
    // Test paths take precedence over manifests: a manifest in a test directory is a fixture.
    if (context.isTest(oldPath)) return inspectExistingFile(file, 'test', context);
    if (findManifestSettings(oldPath)) return diffSettings(file, context.reader);
    const inlineTests = ECOSYSTEMS.flatMap((ecosystem) => ecosystem.inlineTests ?? []).find(({ extension }) =>
      oldPath.endsWith(extension),
    );
    if (inlineTests) return diffInlineTests(file, inlineTests, context.reader);
  }
  return status === 'added' || status === 'renamed' ? inspectNewFile(file, context) : null;
}

/** Returns null if the source file's inline tests are unchanged or only extended. */
async function diffInlineTests(
  file: FileChange,
  inlineTests: InlineTests,
  reader: FileVersionReader,
): Promise<TestEdit | null> {
  const { path } = file;
  const base = await reader.readBase(file.oldPath);
  if (base === null || !inlineTests.containsTests(base)) return null;
  const head = file.status === 'deleted' ? null : await reader.readHead(path);
  if (head === null) return { path, kind: 'test', edit: 'changed', restores: [{ path, to: 'base' }] };
  const text = await inlineTests.restoreTests(
    base,
    head,
    (baseTest, headTest) => classifyEdit('', baseTest, headTest) === 'changed',
  );
  return text === null ? null : { path, kind: 'test', edit: 'changed', restores: [{ path, to: 'text', text }] };
}

async function inspectExistingFile(
  file: FileChange,
  kind: TestEdit['kind'],
  context: InspectionContext,
): Promise<TestEdit> {
  const { path, oldPath } = file;
  const restores: RestoreEdit[] = [{ path: oldPath, to: 'base' }];
  // Keep a file that was renamed into the source tree, because the new code may import it.
  if (path !== oldPath && (context.isTest(path) || context.isDefinition(path))) {
    restores.push({ path, to: 'absent' });
  }
  const isWeakened = kind === 'definition' && weakensChecks(path, getAddedLines(file));
  const edit = isWeakened ? 'changed' : await getEditKind(file, context.reader);
  return { path: oldPath, kind, edit, restores };
}

async function getEditKind(file: FileChange, reader: FileVersionReader): Promise<EditKind> {
  if (file.status !== 'modified' || file.kind !== 'file' || file.binary) return 'changed';
  const [base, head] = await Promise.all([reader.readBase(file.path), reader.readHead(file.path)]);
  return base === null || head === null ? 'changed' : classifyEdit(file.path, base, head);
}

async function inspectNewFile(file: FileChange, context: InspectionContext): Promise<TestEdit | null> {
  const { path } = file;
  const lines = getAddedLines(file);
  const restores: RestoreEdit[] = [{ path, to: 'absent' }];
  if (!context.isInNewPackage(path)) {
    if (context.isDefinition(path)) {
      return { path, kind: 'definition', edit: weakensChecks(path, lines) ? 'changed' : 'added_only', restores };
    }
    if (findManifestSettings(path) && !context.isTest(path)) return diffSettings(file, context.reader);
  }
  return context.isTest(path) && lines.some(suppressesOtherTests)
    ? { path, kind: 'test', edit: 'changed', restores }
    : null;
}

function listParentDirectories(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

function getAddedLines(file: FileChange): string[] {
  return file.added.map(({ text }) => text);
}
