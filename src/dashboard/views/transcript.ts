import { isActive, type Run } from '../../domain/run/run.ts';
import type { ReplyTurn, Turn } from '../../domain/run/transcript.ts';
import type { StoredThread } from '../../store/tables/threads.ts';
import { type Content, html, type Html } from '../html.ts';
import { links } from '../links.ts';
import { selectPage } from '../paging.ts';
import {
  renderBadge,
  renderDefinitionList,
  renderDetails,
  renderEmptyState,
  renderPager,
  renderPreformatted,
} from './components.ts';
import { renderContentBlock } from './content-blocks.ts';
import { formatDuration, formatInteger, formatLabel, formatMoney, formatQuantity } from './format.ts';
import { getRunBreadcrumbs, renderLayout } from './layout.ts';

interface Exchange {
  reply: ReplyTurn;
  userTurns: Array<Exclude<Turn, ReplyTurn>>;
}

const TURNS_PER_PAGE = 40;

const USER_TURN_LABELS = { results: 'Results', correction: 'Correction by the host', reminder: 'Reminder by the host' };

export function formatStepName(step: string): string {
  return step.replace(/ #[\da-f]{16}$/, '').replace(/\b([\da-f]{7})[\da-f]{9,}\b/g, '$1');
}

export function renderTranscriptPage(
  run: Run,
  { id, role, step, setup }: StoredThread,
  turns: Turn[],
  requestedPage: string | undefined,
): Html {
  const exchanges = groupExchanges(turns);
  const page = selectPage(exchanges, TURNS_PER_PAGE, requestedPage);
  const pagination = renderPager(page, (number) => links.thread(run.id, id, number));
  const sumTurns = (getValue: (turn: Turn) => number): number => turns.reduce((sum, turn) => sum + getValue(turn), 0);
  const live = isActive(run) && page.number === page.pageCount;
  return renderLayout(
    { title: `${formatLabel(role)}'s transcript`, area: 'runs', breadcrumbs: getRunBreadcrumbs(run), live },
    [
      renderDefinitionList('metadata', [
        ['Step', formatStepName(step)],
        ['Model', setup.model + (setup.effort ? `, ${setup.effort} effort` : '')],
        ['Turns', formatInteger(exchanges.length)],
        ['Tokens', formatInteger(sumTurns((turn) => (turn.kind === 'reply' ? turn.tokens : 0)))],
        ['Time', formatDuration(sumTurns(({ ms }) => ms))],
        ['Cost', formatMoney(sumTurns(({ usd }) => usd))],
        ['Thread', html`<code>${id}</code>`],
      ]),
      page.number === 1 &&
        html`<div id="prompt" class="card padded stack">
          ${renderDetails('System prompt', renderPreformatted(setup.system))}
          ${renderDetails(`Prompt${setup.images.length > 0 ? `, with ${formatQuantity(setup.images.length, 'image')}` : ''}`, renderPreformatted(setup.prompt))}
        </div>`,
      pagination,
      turns.length === 0
        ? renderEmptyState('The model has not replied.')
        : html`<ol id="turns" class="stack">
            ${page.items.map((exchange, index) => renderExchange(exchange, page.offset + index + 1))}
          </ol>`,
      pagination,
    ],
  );
}

/** Groups each model reply with the host's responses to it. `limits.turns` counts one group as one turn. */
function groupExchanges(turns: Turn[]): Exchange[] {
  const exchanges: Exchange[] = [];
  for (const turn of turns) {
    if (turn.kind === 'reply') exchanges.push({ reply: turn, userTurns: [] });
    else exchanges.at(-1)?.userTurns.push(turn);
  }
  return exchanges;
}

function renderExchange({ reply, userTurns }: Exchange, number: number): Html {
  const renderedUserTurns = userTurns.map(
    ({ kind, content }) =>
      html`<div class="stack user-turn">
        <h3>${USER_TURN_LABELS[kind]}</h3>
        ${content.map(renderContentBlock)}
      </div>`,
  );
  return html`<li id="turn-${number}" class="turn card padded stack">
    <header>
      <h2><a href="#turn-${number}">Turn ${number}</a></h2>
      ${renderStopReason(reply)}
      <span class="muted">${formatDuration(reply.ms)} · ${formatMoney(reply.usd)}</span>
    </header>
    ${reply.content.map(renderContentBlock)}${renderedUserTurns}
  </li>`;
}

function renderStopReason({ stop, refusal }: ReplyTurn): Content {
  if (stop === 'end_turn' || stop === 'tool_use') return null;
  return renderBadge(stop, formatLabel(stop) + (refusal ? `: ${refusal}` : ''), 'warning');
}
