import fs from 'node:fs/promises';
import path from 'node:path';
import { readAppManifest } from '../../src/cli/app-manifest.ts';
import { FakeAnthropic } from '../../src/fakes/anthropic/fake-anthropic.ts';
import { FakeGitHub } from '../../src/fakes/github/fake-github.ts';
import { APPROVING_SCRIPT } from './cart.ts';
import { startMulligan } from './program.ts';
import { createTemporaryDirectory } from './repository.ts';

const openFakes: Array<{ close(): Promise<void> }> = [];

afterEach(() => Promise.all(openFakes.splice(0).map((fake) => fake.close())));

/** Creates an empty working directory for CLI commands, and starts FakeGitHub and FakeAnthropic. */
export async function startOperator(gitHubOptions = {}) {
  const directory = await createTemporaryDirectory();
  const github = await FakeGitHub.start({
    directory: await createTemporaryDirectory(),
    manifest: readAppManifest(),
    ...gitHubOptions,
  });
  const model = await FakeAnthropic.start(APPROVING_SCRIPT);
  openFakes.push(github, model);
  const modelEnv = { ANTHROPIC_API_KEY: model.apiKey, ANTHROPIC_BASE_URL: model.url };
  const startCommand = (args: string[], env = {}) => startMulligan(args, { cwd: directory, env });
  return {
    directory,
    github,
    model,
    modelEnv,
    /** The environment variables that `mulligan serve` requires. */
    env: { ...github.env, ...modelEnv, PORT: '0', ADMIN_PORT: '0' },
    start: startCommand,
    runCommand: (args: string[], env = {}) => startCommand(args, env).ended,
    saveFile: (name: string, text: string) => fs.writeFile(path.join(directory, name), text, { mode: 0o600 }),
  };
}

export const SERVER_READY = /"url":"([^"]+)","msg":"taking webhooks"/;
