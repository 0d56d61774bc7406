/** Page-specific styles: the run list, attempts, diffs, transcripts and scorecards. */
export const PAGE_STYLE = `
#filter { display: grid; grid-template-columns: 2fr 1.3fr 1fr 1fr auto; gap: 0.6rem; align-items: end; margin-top: -0.5rem; }
label { display: grid; gap: 0.15rem; }
label > * { width: 100%; color: var(--text); font-size: 0.9375rem; }
.runs li { position: relative; display: grid; grid-template-columns: 11.5rem 1fr auto; gap: 0.2rem 1rem; align-items: center; padding: 0.6rem 1rem; }
.runs { overflow: hidden; }
.runs li + li { border-top: 1px solid var(--border); }
.runs li:hover { background: var(--background); }
.run-title a { color: inherit; font-weight: 550; text-decoration: none; }
.run-title a::after { content: ''; position: absolute; inset: 0; }
.run-status { white-space: nowrap; }
.run-timing { font-size: 0.875rem; text-align: right; }
.run-timing time { position: relative; }

.attempts { display: grid; grid-auto-flow: column; grid-auto-columns: minmax(23rem, 1fr); grid-template-rows: repeat(4, auto); column-gap: 1rem; overflow-x: auto; }
.attempt { display: grid; grid-row: span 4; grid-template-rows: subgrid; border-top: 3px solid var(--variant-color); font-size: 0.875rem; }
.attempt > * { padding: 0.75rem 1rem; }
.attempt > div:has(*) { border-top: 1px solid var(--border); }
.attempt > div:not(:has(*)) { padding: 0; }
.attempt header, .turn header { display: flex; flex-wrap: wrap; align-items: center; gap: 0.25rem 0.6rem; }
.attempt header > .muted, .turn header > .muted { margin-left: auto; }
.attempt h3 a { color: inherit; text-decoration-color: var(--border-strong); }
.finding { display: grid; gap: 0.25rem; padding-left: 0.75rem; border-left: 3px solid var(--variant-color); }
.finding.neutral { border-color: var(--border); }
.finding summary { color: var(--text-muted); font-size: 0.8125rem; }

.diff { overflow: clip; border: 1px solid var(--border); border-radius: 8px; background: var(--surface); font: 0.8125rem/1.55 var(--font-monospace); }
.diff > p { padding: 0.45rem 0.75rem; background: var(--surface-inset); }
.diff > div + p, .diff > p + p { border-top: 1px solid var(--border); }
.diff > div { display: flex; }
.diff i { flex: none; width: 3.75rem; padding-right: 0.6rem; color: var(--text-muted); font-style: normal; text-align: right; user-select: none; }
.diff code { padding: 0 0.5rem 0 2ch; font: inherit; text-indent: -2ch; white-space: pre-wrap; }
.diff .added { background: var(--success-background); }
.diff .removed { background: var(--danger-background); }
.diff .hunk { color: var(--text-muted); }
.attempt .diff { font-size: 0.75rem; }
.attempt .diff i { width: 2.75rem; }
.files li { padding: 0.15rem 0; font: 0.8125rem/1.5 var(--font-monospace); }
.line-counts { font-size: 0.8125rem; white-space: nowrap; }
.line-counts > * { color: var(--variant-color); }

.turn h2 { font-size: 0.875rem; }
.turn h2 a { color: inherit; text-decoration: none; }
.user-turn { gap: 0.35rem; padding-left: 0.75rem; border-left: 3px solid var(--border); }
.user-turn h3 { color: var(--text-muted); font-size: 0.8125rem; font-weight: 500; }
.user-turn pre { background: none; }
.turn:target { outline: 2px solid var(--info); }

.segmented-control { display: flex; padding: 2px; border: 1px solid var(--border); border-radius: 8px; background: var(--surface-inset); font-size: 0.875rem; }
.segmented-control a { padding: 0.3rem 0.7rem; border-radius: 6px; color: var(--text-muted); text-decoration: none; }
.segmented-control a[aria-current='true'] { background: var(--surface); box-shadow: 0 0 0 1px var(--border-strong); color: var(--text); }
.tiles, .charts { display: grid; grid-template-columns: repeat(4, 1fr); gap: 1rem; }
.charts { grid-template-columns: 1fr 1fr; margin-top: -0.5rem; }
.tiles > div { padding: 0.8rem 1rem; }
.tiles dt { font-size: 0.875rem; }
.metric-value { font-size: 1.75rem; font-weight: 650; letter-spacing: -0.02em; line-height: 1.3; }
.series-first-try { --series-color: var(--series-first-try); }
.series-retry { --series-color: var(--series-retry); }
.series-waiting { --series-color: var(--series-waiting); }
.series-escalated { --series-color: var(--series-escalated); }
.series-cost { --series-color: var(--series-cost); }
.chart rect { fill: var(--series-color); }
.chart line { stroke: var(--border); shape-rendering: crispEdges; }
.chart summary, .legend, .plot { color: var(--text-muted); font-size: 0.75rem; }
.legend { display: flex; flex-wrap: wrap; gap: 0 0.9rem; }
.legend li::before { content: ''; display: inline-block; width: 0.8em; height: 0.8em; margin-right: 0.4em; border-radius: 2px; background: var(--series-color); forced-color-adjust: none; }
.plot { display: grid; grid-template: 11rem auto / auto 1fr; gap: 0.35rem 0.5rem; margin-top: 0.4rem; }
.plot svg { width: 100%; height: 100%; overflow: visible; }
.plot .x-axis, .plot .y-axis { display: flex; justify-content: space-between; white-space: nowrap; }
.plot .x-axis { grid-column: 2; }
.plot .y-axis { flex-direction: column; margin-block: -0.75em; text-align: right; }
.bars { display: grid; grid-template-columns: auto 1fr auto; gap: 0.45rem 0.75rem; align-items: center; font-size: 0.875rem; }
.bars > div { display: contents; }
.bars dd { display: grid; grid-column: span 2; grid-template-columns: subgrid; align-items: center; text-align: right; font-variant-numeric: tabular-nums; }
.bars svg { width: 100%; height: 0.8rem; }

@media (max-width: 52rem) {
  #filter, .tiles { grid-template-columns: 1fr 1fr; gap: 0.6rem; }
  #filter button { grid-column: span 2; justify-content: center; }
  .charts { grid-template-columns: 1fr; }
  .attempts { display: flex; flex-direction: column; gap: 1rem; }
  .attempt { display: block; }
}
@media (max-width: 40rem) {
  label > * { font-size: 1rem; }
  .runs li { grid-template-columns: auto 1fr; padding-inline: 0.75rem; }
  .run-title { grid-row: 1; grid-column: span 2; }
  .run-timing { display: flex; flex-wrap: wrap; align-items: baseline; justify-content: end; gap: 0 0.6rem; }
  .diff { font-size: 0.75rem; }
  .diff i { width: 2.75rem; }
  .heading > .segmented-control { margin-left: 0; }
  .tiles > div { padding: 0.6rem 0.7rem; }
  .tiles dt { font-size: 0.8125rem; }
  .metric-value { font-size: 1.4rem; }
}
`;
