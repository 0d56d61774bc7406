import { z } from 'zod';
import { isCodeBlock, parseBlocks } from '../../text/markdown/blocks.ts';
import { parseSpans } from '../../text/markdown/spans.ts';
import { extractVisibleText } from '../../text/markdown/visible-text.ts';
import { truncateEnd } from '../../text/truncate.ts';

export const SlashCommand = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('build'),
    directive: z.string().nullable(),
    parameters: z.record(z.string(), z.string()),
  }),
  z.object({ kind: z.literal('retry'), text: z.string() }),
  z.object({ kind: z.literal('revise'), text: z.string() }),
  z.object({ kind: z.literal('accept'), text: z.string() }),
  z.object({ kind: z.literal('cancel') }),
  z.object({ kind: z.literal('review') }),
  z.object({ kind: z.literal('help') }),
  z.object({ kind: z.literal('malformed'), problem: z.string() }),
]);
export type SlashCommand = z.infer<typeof SlashCommand>;

type ParsedParameters = { kind: 'parsed'; parameters: Record<string, string> } | { kind: 'malformed'; problem: string };

const POSSIBLE_COMMAND = /(?:^|-->)[^\w\n\r\u2028\u2029/>]*\/(?:build|retry|revise|accept|cancel|review|help)\b/im;
const COMMAND = /^\s*\/(build|retry|revise|accept|cancel|review|help)[.,:!]?(?:\s+|$)/i;
const PARAMETER = /^([a-z_][\w-]*)=([^]*)$/i;
const ARGUMENT = /([^\s=]+=)(?:["“„”]([^"“”]*)["“”]|['‘’](.*?)['‘’]|`([^`]*)`)(?!\S)|\S+/g;
const BUILD_USAGE = 'Type /build [directive] [name=value], with quotes around a value that has spaces.';

/** These match the start of the footer in an email reply. Each is tested against two consecutive lines. */
const EMAIL_SIGNATURE =
  /^(?:(?:--|—|_{20,}|-+ ?(?:Original|Forwarded) Message ?-+|Sent from (?:my|Mail|Outlook|Yahoo|Proton) ?.{0,30}|Get Outlook for .*)\s*?(?:\n|$)|From: .*\n(?:Sent|Date|To): |Reply to this email directly)/i;
const EMAIL_ATTRIBUTION = /^(?:On .*\d.*\n?.*wrote:|.*\d.*<\S+@\S+>.*:) *(?:\n|$)/;

interface CommentLine {
  text: string;
  /** False in code and in HTML block quotes, where commands and signatures are ignored. */
  isProse: boolean;
}

/** Returns the slash command in `commentBody`, or null if it contains no Mulligan command. */
export function parseSlashCommand(commentBody: string): SlashCommand | null {
  if (!POSSIBLE_COMMAND.test(commentBody)) return null;
  const lines = stripEmailFooter(parseLines(extractVisibleText(commentBody)));
  const commands = lines.flatMap((line, index) => {
    const name = findCommandName(line);
    return name === undefined ? [] : [{ name, index, rest: line.text.replace(COMMAND, '') }];
  });
  const [firstCommand] = commands;
  if (!firstCommand) return null;

  const { name, index, rest } = firstCommand;
  const conflicting = commands.find(
    (candidate) => candidate.name !== name || (name === 'build' && candidate.rest !== rest),
  );
  if (conflicting) {
    const problem = `This comment has two commands, /${name} and /${conflicting.name}. Send one in each comment.`;
    return createMalformedResult(problem);
  }
  const followingLines = lines.slice(index + 1).map(({ text }) => text);
  if (name === 'cancel' || name === 'review' || name === 'help') return { kind: name };
  if (name === 'retry' || name === 'revise' || name === 'accept') {
    return { kind: name, text: [rest, ...followingLines].join('\n').trim() };
  }
  const endIndex = followingLines.findIndex((line) => !PARAMETER.test(line.trim()));
  const parameterLines = endIndex < 0 ? followingLines : followingLines.slice(0, endIndex);
  return parseBuildCommand([rest, ...parameterLines].join(' '));
}

/** The visible text of `commentBody`, for prompts. If it has a command, the command and email footer are removed. */
export function extractCommentText(commentBody: string): string {
  const visibleText = extractVisibleText(commentBody);
  if (!parseSlashCommand(commentBody)) return visibleText.trim();
  const texts = stripEmailFooter(parseLines(visibleText)).map((line) => {
    const name = findCommandName(line);
    if (name === undefined) return line.text;
    return name === 'build' ? '' : line.text.replace(COMMAND, '');
  });
  return texts.join('\n').trim();
}

/** Parses `name=value` arguments. Names are lowercased and values are unchanged. */
export function parseParameters(args: string[]): ParsedParameters {
  const parameters = new Map<string, string>();
  for (const argument of args) {
    const [, rawName, value = ''] = PARAMETER.exec(argument.trimStart()) ?? [];
    if (rawName === undefined)
      return createMalformedResult(`"${truncateEnd(argument, 80)}" is not a parameter: write name=value.`);
    const name = rawName.toLowerCase();
    if ((parameters.get(name) ?? value) !== value) return createMalformedResult(`"${name}" is given twice: keep one.`);
    parameters.set(name, value);
  }
  return { kind: 'parsed', parameters: Object.fromEntries(parameters) };
}

function findCommandName({ text, isProse }: CommentLine): string | undefined {
  return isProse ? COMMAND.exec(text)?.[1]?.toLowerCase() : undefined;
}

function createMalformedResult(problem: string): { kind: 'malformed'; problem: string } {
  return { kind: 'malformed', problem };
}

function parseBuildCommand(line: string): SlashCommand {
  const args: string[] = [];
  for (const [argument, name, doubleQuoted, singleQuoted, backticked] of line.matchAll(ARGUMENT)) {
    if (name === undefined && /^[\w-]+=["“„'‘`]/.test(argument)) {
      return createMalformedResult(`The quote in ${truncateEnd(argument, 80)} is never closed. ${BUILD_USAGE}`);
    }
    args.push(name === undefined ? argument : name + (doubleQuoted ?? singleQuoted ?? backticked));
  }
  const directive = /^\w[\w:-]*$/.test(args[0] ?? '') ? (args.shift()?.toLowerCase() ?? null) : null;
  const parsed = parseParameters(args);
  if (parsed.kind === 'malformed') return createMalformedResult(`${parsed.problem} ${BUILD_USAGE}`);
  return { kind: 'build', directive, parameters: parsed.parameters };
}

function parseLines(markdown: string): CommentLine[] {
  let quoteDepth = 0;
  return parseBlocks(markdown).flatMap((block) => {
    if (isCodeBlock(block)) return block.lines.map((text) => ({ text, isProse: false }));
    const isProse = [quoteDepth === 0];
    for (const { kind, source } of parseSpans(block.lines.join('\n'))) {
      const tag = kind === 'tag' ? /^<(\/?)(?:blockquote|pre|code)\b/i.exec(source) : null;
      if (tag) quoteDepth = Math.max(0, quoteDepth + (tag[1] ? -1 : 1));
      for (const _ of source.matchAll(/\n/g)) isProse.push(kind === 'text' && quoteDepth === 0);
    }
    return block.lines.map((text, index) => ({ text, isProse: isProse[index] ?? false }));
  });
}

function stripEmailFooter(lines: CommentLine[]): CommentLine[] {
  let isAfterCommand = false;
  const endIndex = lines.findIndex(({ text, isProse }, index) => {
    if (!isProse || text === '') return false;
    if (COMMAND.test(text)) {
      isAfterCommand = true;
      return false;
    }
    const nextLines = lines.slice(index, index + 4).map((line) => line.text.slice(0, 160));
    const firstLines = nextLines.slice(0, 2).join('\n');
    // With bottom-posting, the reply follows the quoted message, so the attribution line does not start a footer.
    const hasReplyBelow = !isAfterCommand && nextLines.some((line) => line.startsWith('>'));
    return (
      EMAIL_SIGNATURE.test(firstLines) ||
      (!hasReplyBelow && /: *$/m.test(firstLines) && EMAIL_ATTRIBUTION.test(firstLines))
    );
  });
  return endIndex < 0 ? lines : lines.slice(0, endIndex);
}
