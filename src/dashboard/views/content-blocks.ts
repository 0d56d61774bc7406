import type { ContentBlock } from '../../domain/run/transcript.ts';
import { type Content, html, type Html } from '../html.ts';
import {
  renderDefinitionList,
  renderDetails,
  renderOutput,
  renderParagraph,
  renderPreformatted,
  renderProse,
} from './components.ts';
import { formatLabel, formatQuantity } from './format.ts';

const MAX_INLINE_SIZE = { lines: 15, characters: 1_500 };
const MAX_DEPTH = 6;

/** `block` is stored unvalidated from the model API, so any field may be missing or have another type. */
export function renderContentBlock(block: ContentBlock): Content {
  switch (block.type) {
    case 'text':
      return renderText(toText(block.text));
    case 'thinking':
      return Boolean(block.thinking) && renderDetails('Thinking', renderParagraph(toText(block.thinking)));
    case 'redacted_thinking':
      return null;
    case 'tool_use':
      return renderToolCall(toText(block.name), isRecord(block.input) ? block.input : {});
    case 'tool_result':
      return [
        block.is_error === true && html`<p class="severity danger">Failed</p>`,
        renderCollapsible('Output', toText(block.content), renderOutput),
      ];
    default:
      return renderDetails(formatLabel(block.type), renderPreformatted(toText(block.content ?? block)));
  }
}

function toText(value: unknown): string {
  return typeof value === 'string' ? value : (JSON.stringify(value, null, 2) ?? '');
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null;
}

function renderCollapsible(name: string, text: string, renderBody: (text: string) => Html): Html {
  const { length: lineCount } = text.trimEnd().split('\n');
  const isShort = lineCount <= MAX_INLINE_SIZE.lines && text.length <= MAX_INLINE_SIZE.characters;
  return isShort ? renderBody(text) : renderDetails(`${name}, ${formatQuantity(lineCount, 'line')}`, renderBody(text));
}

/** Renders `text` as a definition list if it is a JSON object or array, as an agent's final answer is. */
function renderText(text: string): Content {
  try {
    const answer: unknown = JSON.parse(text);
    if (isRecord(answer)) return renderFields(answer, 0);
  } catch {
    // `text` is not JSON.
  }
  return renderParagraph(text);
}

function renderFields(value: unknown, depth: number): Content {
  if (value === null || value === '' || (Array.isArray(value) && value.length === 0))
    return html`<span class="muted">none</span>`;
  if (!isRecord(value) || depth > MAX_DEPTH) return renderProse(toText(value));
  if (!Array.isArray(value)) {
    return renderDefinitionList(
      'definitions',
      Object.entries(value).map(([name, field]) => [formatLabel(name), renderFields(field, depth + 1)]),
    );
  }
  if (!value.some(isRecord)) return renderProse(value.map(toText).join(', '));
  return html`<ol class="stack">
    ${value.map((item) => html`<li class="finding neutral">${renderFields(item, depth + 1)}</li>`)}
  </ol>`;
}

const EDIT_FIELDS = new Map([
  ['file_text', 'Content'],
  ['old_str', 'Before'],
  ['new_str', 'After'],
  ['insert_text', 'Inserted'],
]);

function renderToolCall(toolName: string, input: Record<string, unknown>): Content {
  const { command, path, ...rest } = input;
  if (toolName === 'bash' && typeof command === 'string') return renderPreformatted(`$ ${command}`);
  const isEdit = typeof command === 'string' && typeof path === 'string';
  const details = Object.entries(isEdit ? rest : input).map(([name, value]): [string, Content] => [
    EDIT_FIELDS.get(name) ?? formatLabel(name),
    EDIT_FIELDS.has(name) ? renderCollapsible('Text', toText(value), renderPreformatted) : renderFields(value, 1),
  ]);
  const heading = isEdit
    ? html`${command === 'str_replace' ? 'Edit' : formatLabel(command)} <code>${path}</code>`
    : formatLabel(toolName);
  return [html`<p><strong>${heading}</strong></p>`, details.length > 0 && renderDefinitionList('definitions', details)];
}
