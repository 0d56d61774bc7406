import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { parse } from 'yaml';
import { FakeAnthropic } from '../dist/fakes/anthropic/fake-anthropic.js';
import { FakeGitHub } from '../dist/fakes/github/fake-github.js';
import { waitUntil, withTemporaryDirectory } from './measure.js';

const CLI_ENTRY_POINT = fileURLToPath(new URL('../dist/bin/mulligan.js', import.meta.url));
const MANIFEST = parse(readFileSync(new URL('../app.yml', import.meta.url), 'utf8'));

/**
 * Runs `operation` with a fake GitHub and a fake model in this process; Mulligan runs in child processes.
 * Throws if either fake rejected a request, because the measurement is then invalid.
 */
export function withEnvironment({ script, github: githubOptions }, operation) {
  return withTemporaryDirectory(async (directory) => {
    const github = await FakeGitHub.start({
      directory: path.join(directory, 'github'),
      manifest: MANIFEST,
      ...githubOptions,
    });
    const model = await FakeAnthropic.start(script, { keepBodies: false });
    const children = [];

    function launchProgram(args, env) {
      const child = spawn(process.execPath, [CLI_ENTRY_POINT, ...args], {
        cwd: directory,
        stdio: ['ignore', 'pipe', 'pipe'],
        env: {
          PATH: process.env.PATH,
          HOME: directory,
          ANTHROPIC_API_KEY: model.apiKey,
          ANTHROPIC_BASE_URL: model.url,
          DATA_DIR: path.join(directory, 'data'),
          MAX_DAILY_USD: '100000',
          ...env,
        },
      });
      const lines = [];
      for (const input of [child.stdout, child.stderr])
        createInterface({ input }).on('line', (line) => lines.push(line));
      const handle = { child, lines, exited: once(child, 'close') };
      children.push(handle);
      return handle;
    }

    /** Starts `mulligan serve` and sets it as the webhook URL. */
    async function startServer(env) {
      const server = launchProgram(['serve'], { ...github.env, PORT: '0', ...env });
      const findStartLine = () => server.lines.find((line) => line.includes('taking webhooks'));
      await waitUntil(() => findStartLine() || server.child.exitCode !== null, 'the server to start');
      if (!findStartLine()) throw new Error(server.lines.join('\n'));
      github.webhooks.url = JSON.parse(findStartLine()).url;
      return { ...server, url: github.webhooks.url };
    }

    try {
      const result = await operation({ directory, github, model, launchProgram, startServer });
      const refusals = [...github.refusals, ...model.refusals];
      if (refusals.length > 0) throw new Error(`A fake rejected a request: ${refusals[0]}`);
      return result;
    } finally {
      for (const { child } of children) child.kill();
      await Promise.all(children.map(({ exited }) => exited));
      await Promise.all([github.close(), model.close()]);
    }
  });
}

/** Waits until the pull request for `issue` has a check run, and returns it. Throws if the run escalates. */
export async function waitForVerdict(repo, issue) {
  const findJudgedPullRequest = () =>
    repo.pullRequests.find(
      ({ head, headSha }) =>
        head.startsWith(`mulligan/${issue.number}-`) && repo.checkRuns.some(({ sha }) => sha === headSha),
    );
  await waitUntil(() => findJudgedPullRequest() || issue.labels.includes('needs-human'), 'a verdict');
  if (!findJudgedPullRequest()) throw new Error(`The run escalated: ${issue.comments.at(-1).body}`);
  return findJudgedPullRequest();
}
