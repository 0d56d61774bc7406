import fc from 'fast-check';
import { listAddedComments } from '../../../src/checks/comments/added-comments.ts';
import { removeComments } from '../../../src/checks/comments/remove.ts';
import { createChangeBetween, createNewFileChange } from '../changes.ts';

async function listComments(path, text) {
  return listAddedComments(createNewFileChange(path, text), async () => text);
}

async function listCommentTexts(path, text) {
  const { comments, skipped } = await listComments(path, text);
  expect(skipped).toEqual([]);
  return comments.map((comment) => comment.text);
}

async function cleanSource(path, text) {
  const { comments } = await listComments(path, text);
  expect(comments).not.toEqual([]);
  const [edit] = await removeComments(
    comments,
    comments.map(({ id }) => id),
    async () => text,
  );
  return edit?.text ?? null;
}

describe('listAddedComments', () => {
  test.each([
    ['a.js', 'const url = "http://a"; const re = /\\/*/;\n// Add one\nf(`// no`);'],
    ['a.jsx', '// Add one\nconst a = <a>// text {/* why */}</a>;'],
    ['a.ts', '// Add one\nconst a = <number>b;'],
    ['a.TSX', '// Add one\nconst a: B = <a />;'],
    ['a.py', 'def f():\n    """# doc"""\n    # Add one\n    return "# no"'],
    ['a.go', 'package a\n\nfunc f() {\n\t// Add one\n\tg(`// no`)\n}'],
    ['a.rs', 'fn f() {\n    // Add one\n    g(r#"// no"#);\n}'],
    ['A.java', 'class A {\n  // Add one\n  String a = "// no";\n}'],
    ['a.c', '#include <a.h>\n// Add one\nchar *a = "/* no */";'],
    ['a.cpp', '// Add one\nauto a = R"(// no)";'],
    ['A.cs', 'class A {\n  // Add one\n  string a = @"// no";\n}'],
  ])('%s: lists comments but not strings that resemble them', async (path, text) => {
    expect(await listCommentTexts(path, text)).toEqual([expect.stringMatching(/^(\/\/|#) Add one$/)]);
  });

  test.each([
    '// eslint-disable-next-line no-console',
    '/* eslint no-console: off */',
    '/* global a */',
    '// @ts-expect-error: a',
    '// prettier-ignore',
    '/* istanbul ignore next */',
    '/* c8 ignore start */',
    '// biome-ignore lint/a: b',
    '// falls through',
    '/* webpackChunkName: "a" */',
    '/* #__PURE__ */',
    '/* @vite-ignore */',
    '// #region a',
    '/// <reference types="a" />',
    '//# sourceMappingURL=a.map',
    '/** Adds one. */',
    '/*! Kept */',
    '/* GraphQL */',
    '// Copyright 2020 The Authors',
    '// SPDX-License-Identifier: MIT',
    '// NOLINTNEXTLINE',
    '// SAFETY: in bounds',
    '// The type is wrong upstream.\n// @ts-ignore',
  ])('does not list the protected comment %j', async (comment) => {
    expect(await listCommentTexts('a.ts', `f();\n${comment}\ng();\n`)).toEqual([]);
  });

  test.each([
    ['a.js', '#!/usr/bin/env node\nf();'],
    ['a.js', '// Released under the MIT License.\nf();'],
    ['a.js', 'try { f(); } catch {\n  // Best effort\n}'],
    ['a.js', '// A file with nothing else\n'],
    ['a.js', 'function f() { return /* Ends\n the statement */ g(); }'],
    ['a.py', '#!/usr/bin/env python\n\n# -*- coding: latin-1 -*-\nimport a  # noqa: F401\nb = 1  # type: ignore'],
    ['a.py', 'if a:  # pragma: no cover\n    b = 1  # why  # pylint: disable=a\n#: Documented\nc = 1'],
    [
      'a.go',
      '//go:build linux\n\n// Package a adds.\npackage a\n\n// #include <a.h>\nimport "C"\n\n//go:embed a\nvar a string',
    ],
    ['a.go', 'package a\n\n// A adds.\ntype A struct {\n\t// B counts.\n\tB int\n\tC int // C too.\n}'],
    ['a_test.go', 'package a\n\nfunc Example() {\n\tf() //nolint:errcheck\n\t// Output:\n\t// 2\n}'],
    ['a.rs', '//! The crate.\n\n/// Adds.\nfn f() {}'],
    ['A.cs', '/// <summary>Adds.</summary>\nclass A { int a; }'],
  ])('%s: lists no comment in %j', async (path, text) => {
    expect(await listCommentTexts(path, text)).toEqual([]);
  });

  test('groups consecutive line comments and includes the adjacent code', async () => {
    const text = 'a(); // é one\n// Two\n// lines\nb();\n\nc();\nd();\n';
    const { comments } = await listComments('a.js', text);
    expect(comments).toEqual([
      { id: 'c1', path: 'a.js', line: 1, text: '// é one', code: 'a();', start: 5, end: 13 },
      { id: 'c2', path: 'a.js', line: 2, text: '// Two\n// lines', code: 'b();\nc();', start: 14, end: 29 },
    ]);
  });

  test('lists only comments that are entirely new', async () => {
    const { change, read } = await createChangeBetween(
      {
        'a.js': '// Old\na();\n// Indented\nb();\nc(1); // Trailing\n// Extended\nd();\n/*\n * Block\n */\ne();\n',
        'b.js': '// Moved\nf();\nrest();\n',
      },
      {
        'a.js':
          '// Old\na();\nif (x) {\n  // Indented\n  b();\n}\nc(2); // Trailing\n// Extended\n// further\nd();\n' +
          '/*\n * Block\n * grown\n */\ne();\n// Moved\nf();\n// New\ng();\n',
        'b.js': 'rest(); // Also new\n',
      },
    );
    const { comments } = await listAddedComments(change, read.readHead);
    expect(comments.map(({ id, text }) => [id, text])).toEqual([
      ['c1', '// New'],
      ['c2', '// Also new'],
    ]);
  });

  test.each([
    ['a.rb', '# Add one\nputs 1', ['a.rb']],
    ['a.js', '// Add one\nfunction (', ['a.js']],
    ['a.sh', '#!/bin/sh\necho $#', []],
    ['a.md', '# Title', []],
    ['a.yml', '# Note\na: 1', []],
  ])('%s containing %j reports %j as skipped', async (path, text, skipped) => {
    expect(await listComments(path, text)).toEqual({ comments: [], skipped });
  });

  test('does not read a file whose added lines have no comment marker', async () => {
    const result = await listAddedComments(createNewFileChange('a.js', 'function ('), () =>
      Promise.reject(new Error('read')),
    );
    expect(result).toEqual({ comments: [], skipped: [] });
  });
});

describe('removeComments', () => {
  test.each([
    ['a.js', 'a();\n  // One\n  // Two\nb(); // Three  \n', 'a();\nb();\n'],
    ['a.js', '\uFEFF// One\r\n\r\na("é😀"); // Two\r\nb();', '\uFEFFa("é😀");\r\nb();'],
    ['a.js', 'f(/* one */ a, b /* two */);\ntypeof/* three */c;\n  /* four */ d();', 'f(a, b);\ntypeof c;\n  d();'],
    ['a.js', 'a();\n\n// One\n\nb();\n\n// Two\n', 'a();\n\nb();\n'],
    ['a.js', '\na();\n// One\n\n\n// Two\nb();\n', '\na();\n\n\nb();\n'],
    [
      'a.py',
      'a = 1\r\n\r\n\r\n# One\r\n\r\ndef f():  # Two\r\n    # Three\r\n    pass\r\n',
      'a = 1\r\n\r\n\r\ndef f():\r\n    pass\r\n',
    ],
    ['a.rs', 'fn f() {\r\n    // One\r\n    g(); /* two /* nested */ */\r\n}\r\n', 'fn f() {\r\n    g();\r\n}\r\n'],
    ['a.c', '#define A 1 /* one */\nint a; // two\n', '#define A 1\nint a;\n'],
  ])('%s: removes the comments in %j', async (path, input, expected) => {
    expect(await cleanSource(path, input)).toBe(expected);
  });

  test('removes only the selected ids that still match the file', async () => {
    const text = 'a(); // One\nb(); // Two\n';
    const { comments } = await listComments('a.js', text);
    const storedComments = JSON.parse(JSON.stringify(comments));
    expect(await removeComments(storedComments, ['c2', 'c2', 'c9'], async () => text)).toEqual([
      { path: 'a.js', text: 'a(); // One\nb();\n' },
    ]);
    expect(await removeComments(storedComments, ['c9'], async () => text)).toEqual([]);
    expect(await removeComments(storedComments, ['c1'], async () => `moved();\n${text}`)).toEqual([]);
  });

  test.each([
    ['is not UTF-8', 'char *a = "\uFFFD"; // One\n'],
    ['would have a macro extended onto the next line', '#define A \\\n/* One */\nint a;\n'],
  ])('skips a file that %s', async (_, text) => {
    expect(await cleanSource('a.c', text)).toBeNull();
  });

  test.each([
    ['a.ts', '//', ['function f(a: number) {', '  const s = `// é ${a}`;', '  return a / 2 + /\\/*/.lastIndex;', '}']],
    ['a.py', '#', ['def f(a):', '    if a:', '        return ["# é",', '                a]', '    return 2', 'f(1)']],
    ['a.go', '//', ['package a', 'func f() string {', '\ts := "// é"', '\treturn s +', '\t\ts', '}']],
    ['a.rs', '//', ['fn f() -> usize {', '    let s = "/* é";', '    s', '        .len()', '}']],
    ['A.java', '//', ['class A {', '  int f() {', '    return "// é"', '      .length();', '  }', '}']],
    ['a.cpp', '//', ['#include <a>', 'int f() {', '  auto s = "// é";', '  return 1;', '}']],
    ['A.cs', '//', ['class A {', '  string F() {', '    return "// é";', '  }', '}']],
  ])('%s: removing any subset of comments preserves the code and the other comments', async (path, marker, code) => {
    const positionsArbitrary = fc.array(fc.constantFrom('none', 'above', 'beside'), {
      minLength: code.length,
      maxLength: code.length,
    });
    const property = fc.asyncProperty(
      positionsArbitrary,
      fc.subarray(code.map((_, index) => `c${index + 1}`)),
      fc.constantFrom('\n', '\r\n'),
      async (positions, ids, newline) => {
        const createComment = (index) => `${marker} Note 😀 ${index}`;
        const renderSource = (shouldKeep) =>
          code
            .flatMap((line, index) => {
              if (positions[index] === 'none' || !shouldKeep(createComment(index))) return [line];
              return positions[index] === 'above'
                ? [` ${createComment(index)}`, line]
                : [`${line} ${createComment(index)}`];
            })
            .join(newline) + newline;
        const text = renderSource(() => true);
        const { comments, skipped } = await listComments(path, text);
        const removed = comments.filter(({ id }) => ids.includes(id)).map((comment) => comment.text);
        const edits = await removeComments(comments, ids, async () => text);
        expect(skipped).toEqual([]);
        expect(edits[0]?.text ?? text).toBe(renderSource((line) => !removed.some((comment) => comment.includes(line))));
      },
    );
    await fc.assert(property, { seed: 4, numRuns: 60 });
  });
});
