import { isUtf8 } from 'node:buffer';
import { z } from 'zod';
import { truncateEnd } from '../../text/truncate.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { createErrorResult, type Tool, type ToolResult } from './tool.ts';

const MAX_VIEW_BYTES = 40_000;
const MAX_LINE_BYTES = 2_000;

const path = z.string().min(1);
const EditorInput = z.discriminatedUnion('command', [
  z.object({ command: z.literal('view'), path, view_range: z.tuple([z.int(), z.int()]).nullish() }),
  z.object({ command: z.literal('create'), path, file_text: z.string() }),
  z.object({ command: z.literal('str_replace'), path, old_str: z.string().min(1), new_str: z.string().default('') }),
  z.object({ command: z.literal('insert'), path, insert_line: z.int(), insert_text: z.string() }),
]);
type EditorInput<Command> = Extract<z.infer<typeof EditorInput>, { command: Command }>;

export const editorTool: Tool = {
  definition: { type: 'text_editor_20250728', name: 'str_replace_based_edit_tool' },

  async run(rawInput, { workspace }) {
    const input = EditorInput.parse(rawInput);
    if (input.command === 'create') return saveFile(workspace, input.path, input.file_text);
    const entry = await workspace.readFile(input.path);
    if (entry.kind === 'error') return createErrorResult(entry.message);
    if (entry.kind !== 'file') {
      const listing = truncateEnd(entry.entries.join('\n'), MAX_VIEW_BYTES);
      return input.command === 'view' ? { text: listing } : createErrorResult(`${input.path} is a directory.`);
    }
    const text = entry.bytes.toString();
    if (input.command === 'view') return viewFile(text, input);
    if (!isUtf8(entry.bytes))
      return createErrorResult(`${input.path} is not UTF-8, and this tool would damage it. Use bash.`);
    const editResult = input.command === 'insert' ? insertText(text, input) : replaceText(text, input);
    return typeof editResult === 'string' ? saveFile(workspace, input.path, editResult) : editResult;
  },
};

async function saveFile(workspace: Workspace, filePath: string, text: string): Promise<ToolResult> {
  const result = await workspace.writeFile(filePath, Buffer.from(text));
  return result.kind === 'error' ? createErrorResult(result.message) : { text: 'Saved.' };
}

/** Each returned line includes its line ending. */
function splitLines(text: string): string[] {
  return text === '' ? [] : text.split(/(?<=\n)/);
}

function viewFile(text: string, { view_range }: EditorInput<'view'>): ToolResult {
  if (text.includes('\0')) return createErrorResult('This is a binary file.');
  const lines = splitLines(text);
  const [firstLine, lastLine] = view_range ?? [1, -1];
  const endLine = lastLine === -1 ? lines.length : Math.min(lastLine, lines.length);
  if (view_range && (firstLine < 1 || firstLine > endLine))
    return createErrorResult(`The file has lines 1 to ${lines.length}.`);
  let output = '';
  for (const [offset, line] of lines.slice(firstLine - 1, endLine).entries()) {
    const lineNumber = firstLine + offset;
    if (output.length > MAX_VIEW_BYTES) {
      return { text: `${output}[${lines.length} lines in all; go on with view_range from ${lineNumber}]` };
    }
    output += `${lineNumber}\t${truncateEnd(line.replace(/\r?\n$/, ''), MAX_LINE_BYTES)}\n`;
  }
  return { text: output };
}

/** Converts `text` to CRLF if the first line of `fileText` ends in CRLF. Models write LF regardless of the file. */
function matchLineEndings(fileText: string, text: string): string {
  return /^[^\n]*\r\n/.test(fileText) ? text.replace(/\r?\n/g, '\r\n') : text;
}

function replaceText(text: string, { old_str, new_str }: EditorInput<'str_replace'>): string | ToolResult {
  const convertedText = matchLineEndings(text, old_str);
  const oldText = text.includes(convertedText) ? convertedText : old_str;
  const offset = text.indexOf(oldText);
  if (offset === -1) return createErrorResult('`old_str` is not in the file. It must match exactly, spaces included.');
  if (text.includes(oldText, offset + 1))
    return createErrorResult('`old_str` is in the file more than once. Add lines around it.');
  return text.slice(0, offset) + matchLineEndings(text, new_str) + text.slice(offset + oldText.length);
}

function insertText(text: string, { insert_line, insert_text }: EditorInput<'insert'>): string | ToolResult {
  const lines = splitLines(text);
  if (insert_line < 0 || insert_line > lines.length)
    return createErrorResult(`\`insert_line\` must be 0 to ${lines.length}.`);
  const ensureTrailingNewline = (part: string): string =>
    part === '' || part.endsWith('\n') ? part : part + matchLineEndings(text, '\n');
  const prefix = lines.slice(0, insert_line).join('');
  return (
    ensureTrailingNewline(prefix) +
    ensureTrailingNewline(matchLineEndings(text, insert_text)) +
    lines.slice(insert_line).join('')
  );
}
