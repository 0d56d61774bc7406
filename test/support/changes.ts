export function createFileChange(path, lines = ['x'], overrides = {}) {
  const added = lines.map((text, index) => ({ line: index + 1, text }));
  return {
    status: 'added',
    path,
    oldPath: path,
    kind: 'file',
    binary: false,
    added,
    removed: [],
    hunks: [],
    ...overrides,
  };
}

export function createChange(...files) {
  return { files, diff: '' };
}
