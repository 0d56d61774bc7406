import { parse, type ParseEntry } from 'shell-quote';

const COMMAND_SEPARATOR = /&&|\|\|?|[;\n]/;

/** Quotes `word` only if it contains special characters, which keeps displayed commands readable. */
export function quoteIfNeeded(word: string): string {
  return /^[\w@%+:,./-]+$/.test(word) ? word : quoteShellWord(word);
}

/** Quotes `text` as one literal bash word. NUL characters are removed, because bash cannot represent them. */
export function quoteShellWord(text: string): string {
  return `'${text.replaceAll('\0', '').replaceAll("'", `'\\''`)}'`;
}

/**
 * Splits `script` into simple commands at unquoted `&&`, `||`, `|`, `&`, `;` and newlines. The result has
 * normalized quoting and is for analysis, not execution. The commands inside `sh -c` arguments are appended.
 */
export function splitCommands(script: string): string[] {
  let tokens: ParseEntry[];
  try {
    // shell-quote treats a newline as a space, and expands variables unless the callback preserves them.
    tokens = parse(script.replaceAll(/(?<!\\)\n/g, '\n;'), (name) => `$${name}`);
  } catch {
    // shell-quote rejects some valid substitutions, such as `${A:-b c}`. Fall back to ignoring quotes.
    return script.split(COMMAND_SEPARATOR).flatMap((command) => command.trim() || []);
  }
  const commands: string[][] = [[]];
  const nestedCommands: string[] = [];
  for (const token of tokens) {
    const words = commands.at(-1) ?? [];
    if (typeof token === 'string') {
      if (/\b(?:ba|da|z)?sh -\w*c$/.test(words.slice(-2).join(' '))) nestedCommands.push(...splitCommands(token));
      words.push(/^[^\s|&;<>()'"]+$/.test(token) ? token : quoteShellWord(token));
    } else if ('pattern' in token) words.push(token.pattern);
    else if ('op' in token && (token.op === '&' || COMMAND_SEPARATOR.test(token.op))) commands.push([]);
    else if ('op' in token) words.push(token.op);
  }
  return [...commands.flatMap((words) => words.join(' ') || []), ...nestedCommands];
}
