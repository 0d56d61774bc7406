#!/usr/bin/env node
import { Command, CommanderError, Option } from 'commander';
import { getErrorMessage } from '../text/error-message.ts';
import type { DemoOptions } from './demo/demo.ts';
import type { DoctorOptions } from './doctor/doctor.ts';
import { readPackageFile } from './package-files.ts';
import type { RunOptions } from './run.ts';
import type { SetupOptions } from './setup/setup.ts';

const USAGE_EXIT_CODE = 2;

const { version, description } = JSON.parse(readPackageFile('package.json')) as {
  version: string;
  description: string;
};

// Ignore EPIPE (the reader exited, as `head` does) and EIO (the terminal was closed).
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE' && error.code !== 'EIO') throw error;
  });
}

// Commands are imported lazily, so that `run` does not load the server's dependencies.
const program = new Command('mulligan')
  .description(description)
  .version(version)
  .showHelpAfterError('(see --help)')
  .exitOverride();

program
  .command('setup')
  .description('register the GitHub App in your browser, and write .env')
  .option('--org <name>', 'the organization that owns the App (default: your own account)')
  .addOption(new Option('--url <address>', "this server's public address").conflicts('smee'))
  .option('--smee', 'no public address: relay webhooks through a new smee.io channel')
  .action(async (options: SetupOptions) => {
    process.exitCode = await (await import('./setup/setup.ts')).runSetup(options);
  });

program
  .command('doctor')
  .description('check the App, the models, the sandbox and the store, and say how to fix what fails')
  .option('--repo <dir>', "also run a repository's setup and checks in the sandbox, at no model cost")
  .addHelpText('after', '\nExit status: 0 nothing failed, 1 something failed.')
  .action(async (options: DoctorOptions) => {
    process.exitCode = await (await import('./doctor/doctor.ts')).runDoctor(options);
  });

program
  .command('serve')
  .description('run the GitHub App; settings come from the environment and .env')
  .action(async () => {
    process.exitCode = await (await import('./serve.ts')).runServer();
  });

program
  .command('run')
  .description("build a task on a local repository's HEAD and leave one mulligan/... branch")
  .argument('<task>', 'what to build')
  .option('--repo <dir>', 'the repository', '.')
  .option('--directive <name>', "build, build-fast or one of the repository's own")
  .option(
    '--param <name=value>',
    "a directive's parameter; may be repeated",
    (value: string, previousValues?: string[]) => [...(previousValues ?? []), value],
  )
  .option('--max-retries <n>', 'rebuilds after a rejection')
  .option('--json', 'print the result as JSON')
  .addHelpText(
    'after',
    `
Needs ANTHROPIC_API_KEY. A .env inside the repository is not read.
Progress goes to stderr and the result to stdout.
Exit status: 0 approved, 1 not approved, 2 could not start, 130 interrupted.`,
  )
  .action(async (task: string, options: RunOptions) => {
    process.exitCode = await (await import('./run.ts')).runTaskCommand(task, options);
  });

program
  .command('demo')
  .description('watch the App work on a sample project, against a local GitHub and a scripted model')
  .option('--live', 'use the real model, with ANTHROPIC_API_KEY; this costs money')
  .option('--dashboard', 'leave the dashboard open afterwards')
  .action(async (options: DemoOptions) => {
    process.exitCode = await (await import('./demo/demo.ts')).runDemo(options);
  });

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : USAGE_EXIT_CODE;
  } else {
    process.stderr.write(`mulligan: ${getErrorMessage(error)}\n`);
    process.exitCode = USAGE_EXIT_CODE;
  }
}
