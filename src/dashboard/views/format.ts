import { formatCount, formatUsd } from '../../reports/markdown.ts';
import { html, type Html } from '../html.ts';
import { DAY_MS } from '../score.ts';

const INTEGER_FORMAT = new Intl.NumberFormat('en');
const DAY_FORMAT = new Intl.DateTimeFormat('en', { month: 'short', day: 'numeric', timeZone: 'UTC' });
const [MINUTE_MS, HOUR_MS] = [60_000, 3_600_000];

export const EMPTY_VALUE = '–';

export function formatInteger(count: number): string {
  return INTEGER_FORMAT.format(count);
}

export function formatQuantity(count: number, noun: string): string {
  return formatCount(count, noun, formatInteger);
}

export function formatMoney(usd: number): string {
  return usd < 1_000 ? formatUsd(usd) : `$${formatInteger(Math.round(usd))}`;
}

export function formatPercent(part: number, total: number): string {
  return total === 0 ? EMPTY_VALUE : `${Math.round((100 * part) / total)}%`;
}

/** Formats `attempts_exhausted` as `Attempts exhausted`. */
export function formatLabel(identifier: string): string {
  return identifier.charAt(0).toUpperCase() + identifier.slice(1).replaceAll('_', ' ');
}

export function formatDuration(ms: number): string {
  if (ms < MINUTE_MS) return `${Math.max(0, Math.floor(ms / 1000))} s`;
  if (ms < HOUR_MS) return `${Math.floor(ms / MINUTE_MS)} min`;
  if (ms < DAY_MS) return `${Math.floor(ms / HOUR_MS)} h ${Math.floor((ms % HOUR_MS) / MINUTE_MS)} min`;
  return formatQuantity(Math.floor(ms / DAY_MS), 'day');
}

export function formatDay(timestamp: number): string {
  return DAY_FORMAT.format(timestamp);
}

export function renderTimestamp(timestamp: number): Html {
  const isoTimestamp = new Date(timestamp).toISOString();
  const [date, time] = [isoTimestamp.slice(0, 10), isoTimestamp.slice(11, 19)];
  return html`<time datetime="${isoTimestamp}" title="${date} ${time} UTC"
    >${formatRelativeTime(Date.now() - timestamp) ?? date}</time
  >`;
}

function formatRelativeTime(ms: number): string | null {
  if (ms < MINUTE_MS) return 'just now';
  if (ms >= HOUR_MS && ms < DAY_MS) return `${Math.floor(ms / HOUR_MS)} h ago`;
  return ms < 14 * DAY_MS ? `${formatDuration(ms)} ago` : null;
}
