import type { ResponseBlock, Message } from './message.ts';

export interface StreamEvent {
  type: string;
  [field: string]: unknown;
}

export function toStreamEvents(message: Message): StreamEvent[] {
  const { content, stop_reason, stop_sequence, stop_details, usage } = message;
  const initialFields = { content: [], stop_reason: null, stop_details: null, usage: { ...usage, output_tokens: 1 } };
  return [
    { type: 'message_start', message: { ...message, ...initialFields } },
    { type: 'ping' },
    ...content.flatMap((block, index) => {
      const { start, deltas } = splitBlock(block);
      return [
        { type: 'content_block_start', index, content_block: { ...block, ...start } },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ];
    }),
    { type: 'message_delta', delta: { stop_reason, stop_sequence, stop_details }, usage },
    { type: 'message_stop' },
  ];
}

export function encodeEvents(events: StreamEvent[]): string {
  return events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('');
}

function splitBlock(block: ResponseBlock): { start: object; deltas: object[] } {
  switch (block.type) {
    case 'thinking':
      return { start: { signature: '' }, deltas: [{ type: 'signature_delta', signature: block.signature }] };
    case 'text':
      return { start: { text: '' }, deltas: splitInHalf(block.text).map((text) => ({ type: 'text_delta', text })) };
    case 'tool_use': {
      const jsonChunks = splitInHalf(JSON.stringify(block.input));
      return {
        start: { input: {} },
        deltas: jsonChunks.map((chunk) => ({ type: 'input_json_delta', partial_json: chunk })),
      };
    }
    case 'compaction':
      return { start: { content: null }, deltas: [{ ...block, type: 'compaction_delta' }] };
  }
}

function splitInHalf(text: string): string[] {
  const middleIndex = Math.floor(text.length / 2);
  return [text.slice(0, middleIndex), text.slice(middleIndex)];
}
