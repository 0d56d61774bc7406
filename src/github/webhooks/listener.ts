import type { IncomingMessage, RequestListener } from 'node:http';
import { z } from 'zod';
import { getSubjectKey } from '../../domain/subject.ts';
import type { GitHubServices } from '../api/client.ts';
import { parseCommands } from './commands.ts';

export const WEBHOOK_PATH = '/api/github/webhooks';

/** GitHub allows 25 MB, but only push events approach that size, and Mulligan does not subscribe to them. */
const MAX_PAYLOAD_BYTES = 2 * 1024 * 1024;

export interface WebhookOptions {
  /** Logins in lower case. */
  allowedAccounts: Set<string>;
  /** Called for each command after it is stored. */
  onCommand(subjectKey: string): void;
}

type HttpResponse = [status: number, text: string];

/** Converts deliveries to commands and stores them. A 2xx response means that the commands are committed. */
export function createWebhookListener(github: GitHubServices, options: WebhookOptions): RequestListener {
  return (request, response) => {
    void handleRequest(github, options, request)
      .catch((error: unknown): HttpResponse => {
        github.log.error({ delivery: request.headers['x-github-delivery'], err: error }, 'a request failed');
        const prefix = `Invalid \`${String(request.headers['x-github-event'])}\` payload:`;
        if (error instanceof z.ZodError) return [400, `${prefix} ${error.issues.map(formatIssue).join('; ')}.`];
        if (error instanceof SyntaxError) return [400, `${prefix} the body is not valid JSON.`];
        return [503, 'The store is not answering.'];
      })
      .then(([status, text]) => {
        response.writeHead(status, { 'content-type': 'text/plain', ...(!request.complete && { connection: 'close' }) });
        response.end(`${text}\n`);
      });
  };
}

function formatIssue({ path, message }: z.core.$ZodIssue): string {
  return `\`${path.join('.')}\` ${message.replace(/^Invalid input: /, '')}`;
}

async function handleRequest(
  github: GitHubServices,
  options: WebhookOptions,
  request: IncomingMessage,
): Promise<HttpResponse> {
  const path = request.url?.replace(/\/*(?:\?.*)?$/, '');
  if (path === '/healthz') return github.store.ping().then(() => [200, 'ok']);
  if (path !== WEBHOOK_PATH) return [404, `Webhooks go to ${WEBHOOK_PATH}.`];
  if (request.method !== 'POST') return [405, 'Webhooks are sent with POST.'];

  const { 'x-github-event': name, 'x-github-delivery': id, 'x-hub-signature-256': signature } = request.headers;
  if (typeof signature !== 'string' || signature === '')
    return [401, "The webhook is not signed. Set the App's webhook secret."];
  if (typeof name !== 'string' || typeof id !== 'string')
    return [400, 'X-GitHub-Event or X-GitHub-Delivery is missing.'];
  const body = Number(request.headers['content-length']) > MAX_PAYLOAD_BYTES ? null : await readBody(request);
  if (body === null) return [413, `The payload is larger than ${MAX_PAYLOAD_BYTES} bytes.`];
  if (body === '' || !(await github.app.verifySignature(body, signature)))
    return [401, 'The signature does not match WEBHOOK_SECRET.'];

  if (request.headers['content-type']?.includes('urlencoded'))
    return [415, "Set the webhook's content type to application/json on the App's settings page."];

  const payload: unknown = JSON.parse(body);
  const commands = await parseCommands(github, options.allowedAccounts, { id, name, payload });
  await Promise.all(commands.map((command) => github.store.commands.add(command)));
  for (const { subject } of commands) options.onCommand(getSubjectKey(subject));
  return [200, 'ok'];
}

function readBody(request: IncomingMessage): Promise<string | null> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let byteCount = 0;
    request.on('data', (chunk: Buffer) => {
      byteCount += chunk.length;
      if (byteCount > MAX_PAYLOAD_BYTES) resolve(null);
      else chunks.push(chunk);
    });
    request.on('end', () => resolve(Buffer.concat(chunks).toString())).on('error', reject);
  });
}
