import fs from 'node:fs/promises';
import path from 'node:path';
import { SANDBOX_ROOT } from '../../domain/sandbox-paths.ts';
import { pathExists, removeDirectory } from '../../system/filesystem.ts';
import { Bubblewrap, type SandboxHost } from './bubblewrap.ts';
import { prepareLayerMounts } from './layers.ts';

const INSTALL_ADVICE = 'Install bubblewrap 0.8 or later from your distribution, as in `apt install bubblewrap`.';

const NAMESPACES_ADVICE = `Mulligan runs every command under bubblewrap, which needs unprivileged user namespaces.
- In a container, run as a non-root user with \`--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined\`.
- Elsewhere, check the sysctl settings user.max_user_namespaces and kernel.unprivileged_userns_clone.`;

const renderAppArmorAdvice = (bwrapPath: string): string =>
  `Ubuntu 23.10 and later let a program make user namespaces only if an AppArmor profile says so. Add one for bwrap:
  echo 'abi <abi/4.0>, profile bwrap ${bwrapPath} flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/bwrap
  sudo apparmor_parser -r /etc/apparmor.d/bwrap
In a container, do that on the host, and see docs/setup.md for the container's options.`;

// Recreating a lower-layer directory needs extended attributes, which not every filesystem supports in an overlay.
const PROBE_SCRIPT = `
for tool in git flock; do command -v $tool >/dev/null || { echo "$tool is not on its PATH" >&2; exit; }; done
rm -r ${SANDBOX_ROOT}/directory && mkdir ${SANDBOX_ROOT}/directory && echo ok && read -r`;

/** Runs a test sandbox, retrying without overlayfs if that fails. If both fail, throws an error that gives the fix. */
export async function probeSandboxHost(
  parentDirectory: string,
  settings: Omit<SandboxHost, 'bwrap'>,
): Promise<SandboxHost> {
  const host = { ...settings, bwrap: await findBubblewrap() };
  const errorOutput = await runProbe(parentDirectory, host);
  if (errorOutput === null) return host;
  if (host.overlay) return probeSandboxHost(parentDirectory, { ...settings, overlay: false });
  let hint = NAMESPACES_ADVICE;
  if (/Unknown option/.test(errorOutput)) hint = INSTALL_ADVICE;
  if (/setting up uid map: Permission denied|RTM_NEWADDR: Operation not permitted/.test(errorOutput))
    hint = renderAppArmorAdvice(host.bwrap);
  if (/not on its PATH|execvp/.test(errorOutput))
    hint = 'Install it under /usr, or add its directory to SANDBOX_PATHS.';
  throw new Error(`The sandbox does not work here: ${errorOutput}\n${hint}`);
}

async function findBubblewrap(): Promise<string> {
  for (const directory of (process.env.PATH ?? '').split(':').filter((entry) => path.isAbsolute(entry))) {
    const programPath = path.join(directory, 'bwrap');
    if (await pathExists(programPath).catch(() => false)) return programPath;
  }
  throw new Error(`The sandbox needs bubblewrap, and bwrap is not on PATH. ${INSTALL_ADVICE}`);
}

async function runProbe(parentDirectory: string, host: SandboxHost): Promise<string | null> {
  const directory = await fs.mkdtemp(path.join(parentDirectory, 'probe-'));
  try {
    const lower = path.join(directory, 'lower');
    await fs.mkdir(path.join(lower, 'directory/inner'), { recursive: true });
    const layers = { lowers: [lower], upper: path.join(directory, 'upper') };
    const signal = new AbortController().signal;
    const mounts = await prepareLayerMounts(layers, SANDBOX_ROOT, { overlay: host.overlay, signal });
    const sandbox = new Bubblewrap(host, mounts, ['bash', '--norc', '-c', PROBE_SCRIPT]);
    const succeeded = await new Promise((resolve) => {
      sandbox.stdout.on('data', () => resolve(true)).on('close', () => resolve(false));
    });
    const isObservable = await pathExists(`/proc/${await sandbox.pid}/root/proc/1`).catch(() => false);
    await sandbox.kill();
    if (!succeeded) return await sandbox.exited;
    return isObservable ? null : 'its processes cannot be seen in /proc, so its limits would not hold';
  } finally {
    await removeDirectory(directory);
  }
}
