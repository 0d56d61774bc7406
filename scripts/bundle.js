// Bundles the published CLI into dist/bin. Unbundled, its thousand files take four times as long to load.
import { rm } from 'node:fs/promises';
import { build } from 'esbuild';

/** These load native code or files relative to their own path, or share objects with a package that does. */
const EXTERNAL_PACKAGES = ['libsql', 'bullmq', 'pg', 'probot', 'pino', '@vscode/tree-sitter-wasm'];

await rm('dist/bin', { recursive: true, force: true });
await build({
  entryPoints: { mulligan: 'src/cli/main.ts' },
  outdir: 'dist/bin',
  bundle: true,
  // Keeps dynamic imports lazy.
  splitting: true,
  platform: 'node',
  format: 'esm',
  external: EXTERNAL_PACKAGES,
  // Minifying whitespace removes the libraries' comments. Names are kept for logged errors and stack traces.
  keepNames: true,
  minifyWhitespace: true,
  lineLimit: 160,
  // The bundled CommonJS packages need `require`.
  banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
  logLevel: 'warning',
});
