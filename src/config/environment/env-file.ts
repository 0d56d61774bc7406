import { parse } from 'dotenv';
import { normalizeLineEndings } from '../../text/characters.ts';
import { SettingError } from './setting-error.ts';

export const ENV_FILE = '.env';

const UNQUOTED_KEY_PATTERN = /=[ \t]*(-----BEGIN [A-Z ]+-----[^-]*-----END [A-Z ]+-----)/g;
const UNQUOTED_VALUE_PATTERN = /^[^#=:\n]+[=:][ \t]*[^\s'"`#](?:[^#\n]|(?<=\S)#)*/gm;
const CURLY_QUOTES_PATTERN = /^[“‘](.*)[”’]$/s;
const SETTING_LINE = /^\s*(?:(?:export|set)\s+|\$env:)?([a-z]+_\w+|PORT|HOST|CONCURRENCY)\b/i;

/** Parses `content` into upper-case names. Throws on a setting that dotenv would skip: it may be a spend limit. */
export function parseEnvFile(content: string): Record<string, string> {
  if (content.includes('\0')) throw new SettingError(`${ENV_FILE} is not UTF-8 text. Save it again as UTF-8.`);
  const text = normalizeLineEndings(content);
  // In an unquoted value, dotenv stops at the first newline or `#`, which truncates a PEM key or a password.
  // Quote the key, and substitute NUL for each `#` that does not follow whitespace.
  const escapedText = text
    .replace(UNQUOTED_KEY_PATTERN, "='$1'")
    .replace(UNQUOTED_VALUE_PATTERN, (assignment) => assignment.replaceAll('#', '\0'));
  const settings = Object.fromEntries(
    Object.entries(parse(escapedText)).map(([name, value]) => [
      name.toUpperCase(),
      value.replaceAll('\0', '#').replace(CURLY_QUOTES_PATTERN, '$1'),
    ]),
  );
  for (const [index, line] of text.split('\n').entries()) {
    const name = SETTING_LINE.exec(line)?.[1]?.toUpperCase();
    if (name !== undefined && !(name in settings))
      throw new SettingError(`Line ${index + 1} of ${ENV_FILE} cannot be read. Write it as ${name}=value.`);
  }
  return settings;
}

/** Quotes `value` only if necessary, because `docker run --env-file` treats quotes as part of the value. */
export function formatEnvLine(name: string, value: string): string {
  return /^[\w+/=:.,@-]*$/.test(value) ? `${name}=${value}` : `${name}='${value}'`;
}
