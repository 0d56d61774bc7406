/** Colors, typography and the components that all pages share. */
export const THEME_STYLE = `
:root {
  color-scheme: light dark;
  --background: #f6f7f5; --surface: #fff; --surface-inset: #f1f3f0; --border: #dde1db; --border-strong: #868f88;
  --text: #1a211d; --text-muted: #57615a; --link: #11623f;
  --success: #11623f; --success-background: #e0f3e7; --warning: #7a4f00; --warning-background: #fcf0d1;
  --danger: #ab2520; --danger-background: #fde8e6; --info: #1a56a8; --info-background: #e3edfb;
  --series-first-try: #17714a; --series-retry: #6cc39a; --series-waiting: #e3ac2c; --series-escalated: #c9493f; --series-cost: #4f7fbf;
  --font-monospace: ui-monospace, SFMono-Regular, Menlo, Consolas, 'DejaVu Sans Mono', monospace;
}
@media (prefers-color-scheme: dark) {
  :root {
    --background: #101412; --surface: #181d1a; --surface-inset: #202723; --border: #2e3732; --border-strong: #727e76;
    --text: #e5eae6; --text-muted: #a1ada5; --link: #72d6a5;
    --success: #72d6a5; --success-background: #15301f; --warning: #ecc25e; --warning-background: #362c10;
    --danger: #ff9a92; --danger-background: #3c1c1a; --info: #92bdfa; --info-background: #192b45;
    --series-first-try: #2c9a69; --series-retry: #9ae0be; --series-waiting: #e3b545; --series-escalated: #e0655b; --series-cost: #6c9bdb;
  }
}
.success { --variant-color: var(--success); --variant-background: var(--success-background); }
.warning { --variant-color: var(--warning); --variant-background: var(--warning-background); }
.danger { --variant-color: var(--danger); --variant-background: var(--danger-background); }
.info { --variant-color: var(--info); --variant-background: var(--info-background); }
.neutral { --variant-color: var(--text-muted); --variant-background: var(--surface-inset); }

* { box-sizing: border-box; margin: 0; min-width: 0; }
[hidden] { display: none !important; }
body { background: var(--background); color: var(--text); font: 0.9375rem/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
ol, ul { padding: 0; list-style: none; }
h1 { font-size: 1.5rem; line-height: 1.25; letter-spacing: -0.015em; font-weight: 650; }
h2, h3 { font-size: 1rem; font-weight: 650; }
h4 { color: var(--text-muted); font-size: 0.75rem; font-weight: 600; letter-spacing: 0.04em; text-transform: uppercase; }
strong { font-weight: 600; }
a { color: var(--link); text-decoration-thickness: 1px; text-underline-offset: 0.18em; }
:focus-visible { outline: 2px solid var(--info); outline-offset: 2px; }
code, pre { font: 0.8125rem/1.5 var(--font-monospace); tab-size: 4; }
:is(p, dd, td, strong, .prose) > code { padding: 0.1em 0.3em; border-radius: 4px; background: var(--surface-inset); }
pre { max-height: 32rem; overflow: auto; padding: 0.6rem 0.75rem; border: 1px solid var(--border); border-radius: 6px; background: var(--surface-inset); white-space: pre-wrap; }
summary { padding: 0.15rem 0; cursor: pointer; }
summary::marker { color: var(--text-muted); }
details > div { margin-top: 0.4rem; }
input, select, button { color: inherit; font: inherit; }
input, select, .button { height: 2.25rem; padding: 0 0.7rem; border: 1px solid var(--border-strong); border-radius: 6px; background: var(--surface); }
.button { display: inline-flex; flex: none; align-items: center; color: inherit; text-decoration: none; cursor: pointer; }
.button:hover { background: var(--surface-inset); }

.navbar, main { padding-inline: max(1rem, (100% - 74rem) / 2); }
.navbar { display: flex; align-items: center; gap: 1.5rem; height: 3.25rem; border-bottom: 1px solid var(--border); background: var(--surface); white-space: nowrap; }
.navbar a { display: flex; align-items: center; gap: 0.5rem; color: inherit; text-decoration: none; }
.navbar img { width: 1.5rem; height: 1.5rem; }
.navbar nav { display: flex; gap: 1.1rem; align-self: stretch; }
.navbar nav a { border-block: 2px solid transparent; color: var(--text-muted); }
.navbar nav a[aria-current='true'] { border-bottom-color: var(--link); color: var(--text); }
.brand { font-weight: 700; }
.navbar .skip-link { position: absolute; top: -4rem; padding: 0.5rem; background: var(--surface); }
.navbar .skip-link:focus { top: 0.3rem; }
#live { margin-left: auto; padding: 0.4rem 0; border: 0; background: none; color: var(--text-muted); font-size: 0.8125rem; cursor: pointer; }
#live::before, .badge.info::before { content: ''; display: inline-block; width: 0.5em; height: 0.5em; margin: 0 0.45em 0.1em 0; border-radius: 50%; background: currentColor; }
#live[data-state='Live']::before { background: var(--series-first-try); }
#live[data-state='Offline'] { color: var(--danger); }
main { display: grid; gap: 1.5rem; padding-block: 1.5rem 4rem; }
.heading { display: flex; flex-wrap: wrap; align-items: center; gap: 0.35rem 0.75rem; }
.heading > :is(.button, .segmented-control) { margin-left: auto; }
.heading > nav:first-child { width: 100%; font-size: 0.875rem; }
.heading li { display: inline; }
.heading li + li::before { content: '/'; margin: 0 0.5em; color: var(--text-muted); }
.heading li a { color: var(--text-muted); text-decoration: none; }
.heading li a:hover { text-decoration: underline; }

.stack { display: grid; gap: 0.65rem; align-content: start; }
.card { border: 1px solid var(--border); border-radius: 10px; background: var(--surface); }
.padded { padding: 1rem; }
.muted { color: var(--text-muted); font-size: 0.8125rem; }
.prose { white-space: pre-wrap; }
.empty-state { padding: 3rem 1rem; color: var(--text-muted); text-align: center; }
.links { display: inline-flex; flex-wrap: wrap; gap: 0.15rem 0.9rem; }
.badge { display: inline-block; padding: 0.1rem 0.6rem; border-radius: 0.8rem; background: var(--variant-background); color: var(--variant-color); font-size: 0.8125rem; font-weight: 600; }
.severity { color: var(--variant-color); font-size: 0.8125rem; font-weight: 600; }
.notice { border-color: var(--variant-color); background: var(--variant-background); }
.pager { display: flex; flex-wrap: wrap; align-items: center; justify-content: center; gap: 0.5rem; }
.metadata { display: flex; flex-wrap: wrap; gap: 0.6rem 1.75rem; margin-top: -0.5rem; font-size: 0.875rem; }
.metadata dt, .definitions dt, label { color: var(--text-muted); font-size: 0.8125rem; }
.definitions { display: grid; grid-template-columns: fit-content(9rem) 1fr; gap: 0.2rem 0.75rem; align-items: baseline; }
.definitions > div { display: contents; }
.definitions:not(:has(div)) { display: none; }
.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; }
th, td { padding: 0.55rem 1rem; text-align: left; vertical-align: baseline; }
th { color: var(--text-muted); font-size: 0.8125rem; font-weight: 500; white-space: nowrap; }
td { min-width: 8rem; border-top: 1px solid var(--border); }
td .badge { white-space: nowrap; }
.numeric { min-width: 0; text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap; }

@media (max-width: 40rem) {
  h1 { font-size: 1.25rem; }
  input, select, .button { height: 2.75rem; font-size: 1rem; }
  .navbar { gap: 1rem; }
  .definitions { grid-template-columns: 1fr; gap: 0; }
  .definitions dd { margin-bottom: 0.3rem; }
  .padded { padding: 0.75rem; }
  th, td { padding-inline: 0.75rem; }
}
@media (max-width: 23rem) {
  .brand span { position: absolute; clip-path: inset(50%); }
}
`;
