import { type Content, html, type Html } from '../html.ts';
import { renderDetails, renderTable } from './components.ts';
import { formatInteger } from './format.ts';

// Sizes are SVG attributes because the Content Security Policy forbids inline styles. They are percentages,
// and the labels are HTML, so that a chart scales to any width without scaling its text.

export interface ColumnChart {
  title: string;
  /** The table heading for the column labels, such as "Day". */
  labelHeading: string;
  series: ReadonlyArray<{ name: string; colorClass: string }>;
  columns: Array<{ label: string; values: number[] }>;
  format: (value: number) => string;
  /** The smallest difference between two values that `format` displays. */
  minStep: number;
}

function formatShare(part: number, total: number): string {
  return `${((100 * part) / total).toFixed(2)}%`;
}

function sumValues(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0);
}

/** Returns the smallest round number >= `maxValue`. It is even, so that the middle tick is an integer. */
function getAxisMax(maxValue: number): number {
  const magnitude = 10 ** Math.floor(Math.log10(Math.max(1, maxValue)));
  const multipliers = magnitude === 1 ? [2, 4, 6, 8] : [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8];
  return (multipliers.find((multiplier) => multiplier * magnitude >= maxValue) ?? 10) * magnitude;
}

function renderChart(title: string, body: Content): Html {
  return html`<section class="card padded stack chart">
    <h2>${title}</h2>
    ${body}
  </section>`;
}

/** Renders stacked columns, and the same data as a table for accessibility. */
export function renderColumnChart({ title, labelHeading, series, columns, format, minStep }: ColumnChart): Html {
  const axisMax = minStep * getAxisMax(Math.max(...columns.map(({ values }) => sumValues(values))) / minStep);
  const rectangles = columns.flatMap(({ label, values }, columnIndex) =>
    series.map(({ name, colorClass }, index) => {
      const value = values[index] ?? 0;
      return (
        value > 0 &&
        html`<rect
          class="${colorClass}"
          x="${formatShare(columnIndex + 0.14, columns.length)}"
          width="${formatShare(0.72, columns.length)}"
          y="${formatShare(axisMax - sumValues(values.slice(0, index + 1)), axisMax)}"
          height="${formatShare(value, axisMax)}"
          ><title>${label}. ${name}: ${format(value)}</title></rect
        >`
      );
    }),
  );
  const ticks = [columns[0], columns[Math.floor(columns.length / 2)], columns.at(-1)];
  const rows = columns.map(({ label, values }) => [label, ...values.map(format)]);
  return renderChart(title, [
    html`<div class="plot" role="img" aria-label="${title}. The table below has the figures.">
      <div class="y-axis">${[axisMax, axisMax / 2, 0].map((value) => html`<span>${format(value)}</span>`)}</div>
      <svg>${['0%', '50%', '100%'].map((y) => html`<line x1="0" x2="100%" y1="${y}" y2="${y}" />`)}${rectangles}</svg>
      <div class="x-axis">${ticks.map((tick) => html`<span>${tick?.label}</span>`)}</div>
    </div>`,
    series.length > 1 &&
      html`<ul class="legend">
        ${series.map(({ name, colorClass }) => html`<li class="${colorClass}">${name}</li>`)}
      </ul>`,
    renderDetails(
      'As a table',
      renderTable(title, [labelHeading, ...series.map(({ name }) => name)], rows, series.length),
    ),
  ]);
}

export function renderBarChart(
  title: string,
  bars: Array<{ label: Content; value: number; colorClass: string }>,
): Html {
  if (bars.length === 0) return renderChart(title, html`<p class="muted">None.</p>`);
  const maxValue = Math.max(...bars.map(({ value }) => value));
  const list = html`<dl class="bars">
    ${bars.map(
      ({ label, value, colorClass }) =>
        html`<div>
          <dt>${label}</dt>
          <dd>
            <svg aria-hidden="true">
              <rect class="${colorClass}" width="${formatShare(value, maxValue)}" height="100%" rx="2" /></svg
            >${formatInteger(value)}
          </dd>
        </div>`,
    )}
  </dl>`;
  return renderChart(title, list);
}
