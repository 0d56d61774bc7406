import { throwInvalidRequest } from './api-error.ts';
import { validateSchema } from './output-schema.ts';
import { type RequestBlock, flattenBlocks, type RequestBody } from './request-body.ts';

const MAX_BREAKPOINTS = 4;
const MAX_IMAGE_BASE64_LENGTH = 5 * 1024 * 1024;
const MIN_COMPACTION_TRIGGER = 50_000;

const IMAGE_SIGNATURES = {
  'image/png': /^89504e470d0a1a0a/,
  'image/jpeg': /^ffd8ff/,
  'image/gif': /^47494638/,
  'image/webp': /^52494646.{8}57454250/,
};

const BETA_BY_EDIT_TYPE = {
  clear_tool_uses_20250919: 'context-management-2025-06-27',
  clear_thinking_20251015: 'context-management-2025-06-27',
  compact_20260112: 'compact-2026-01-12',
};

/** Throws if `body`, which already matches the request schema, violates another rule of the API. */
export function validateRequest(body: RequestBody, betas: string[]): void {
  const blocks = flattenBlocks(body.messages.flatMap((message) => message.content));
  validateToolResults(body.messages);
  blocks.forEach(validateImage);
  validateContextManagement(body, betas);

  const breakpointCount = [body, ...body.tools, ...body.system, ...blocks].filter(
    (part) => 'cache_control' in part && part.cache_control,
  ).length;
  if (breakpointCount > MAX_BREAKPOINTS) {
    throwInvalidRequest(
      `A maximum of ${MAX_BREAKPOINTS} blocks with cache_control may be provided. Found ${breakpointCount}.`,
    );
  }

  if (new Set(body.tools.map((tool) => tool.name)).size < body.tools.length) {
    throwInvalidRequest('tools: Tool names must be unique.');
  }
  for (const tool of body.tools) {
    if (tool.strict && 'input_schema' in tool) validateSchema(tool.input_schema, `tools.${tool.name}`);
  }
  if (body.output_config?.format) validateSchema(body.output_config.format.schema, 'output_config.format.schema');
}

function validateToolResults(messages: RequestBody['messages']): void {
  let pendingToolUseIds = new Set<string>();
  for (const [index, { content }] of [...messages, { content: [] }].entries()) {
    for (const block of content) {
      if (block.type !== 'tool_result') {
        if (pendingToolUseIds.size > 0) break;
      } else if (!pendingToolUseIds.delete(block.tool_use_id)) {
        throwInvalidRequest(
          `messages.${index}: tool_result ${block.tool_use_id} has no tool_use in the previous message`,
        );
      } else if (block.is_error && block.content.length === 0) {
        throwInvalidRequest(`messages.${index}: tool_result content cannot be empty if is_error is true`);
      }
    }
    if (pendingToolUseIds.size > 0) {
      throwInvalidRequest(
        `messages.${index - 1}: tool_use without a tool_result immediately after: ${[...pendingToolUseIds].join()}`,
      );
    }
    pendingToolUseIds = new Set(content.flatMap((block) => (block.type === 'tool_use' ? [block.id] : [])));
  }
}

function validateImage(block: RequestBlock): void {
  if (block.type !== 'image') return;
  const { data, media_type } = block.source;
  if (data.length > MAX_IMAGE_BASE64_LENGTH) throwInvalidRequest(`image exceeds 5 MB maximum: ${data.length} bytes`);
  if (!IMAGE_SIGNATURES[media_type].test(Buffer.from(data.slice(0, 16), 'base64').toString('hex'))) {
    throwInvalidRequest(`Image does not match the provided media type ${media_type}`);
  }
}

function validateContextManagement(body: RequestBody, betas: string[]): void {
  if (!body.context_management) return;
  if (!Object.values(BETA_BY_EDIT_TYPE).some((beta) => betas.includes(beta))) {
    throwInvalidRequest('context_management: Extra inputs are not permitted without its anthropic-beta header');
  }
  for (const { type, trigger } of body.context_management.edits) {
    if (!betas.includes(BETA_BY_EDIT_TYPE[type]))
      throwInvalidRequest(`context_management: ${type} needs the beta ${BETA_BY_EDIT_TYPE[type]}`);
    if (type === 'compact_20260112' && trigger && trigger.value < MIN_COMPACTION_TRIGGER) {
      throwInvalidRequest(`context_management: trigger.value must be at least ${MIN_COMPACTION_TRIGGER}`);
    }
  }
}
