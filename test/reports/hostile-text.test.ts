import fc from 'fast-check';
import { parseSlashCommand } from '../../src/domain/command/slash-command.ts';
import { addMarker } from '../../src/github/publish/publication.ts';
import { renderArtifacts } from '../../src/reports/artifacts.ts';
import { formatPullRequestTitle } from '../../src/reports/pull-request.ts';
import {
  renderConfigErrorReply,
  renderFailureReply,
  renderHelpReply,
  renderProblemReply,
  renderRefusedPushReply,
} from '../../src/reports/replies.ts';
import { createMarkdownArbitrary, parseNodes, SEEDED_RUNS } from '../support/markdown.ts';
import { createCases, renderReports } from './cases.ts';

const UNSAFE_FRAGMENTS = `@victim|&#64;victim|@|victim|fixes #1|closes|#1|[skip ci]|\n/accept|/cancel|\u200b
![a](https://example.com/a.png)|[a]|(https://example.com)|[a]: https://example.com|https://example.com/
<img src=x>|</details>|<details>|<!--|<!-- mulligan:status:x -->|</code>`;
const untrustedTextArbitrary = createMarkdownArbitrary(...UNSAFE_FRAGMENTS.split(/\||\n(?!\/)/));

const ALLOWED_HTML = /^(?:<\/?code>|<\/details>|<details><summary>[\w .()'-]+<\/summary>)$/;
const ALLOWED_HEADING = /^(?:Build readiness|Plan|Blockers|For a person to confirm|Warnings|What each layer proved)$/;

const createCyclicGenerator = (texts) => {
  let nextIndex = 0;
  return () => texts[nextIndex++ % texts.length];
};

const listHistories = ({ escalations, ...otherCases }) => [
  ...Object.values<any>(escalations),
  ...Object.values<any>(otherCases),
];

function renderBodies(history): string[] {
  const { status, outcome, description, review, check } = renderReports(history);
  return [status, outcome, description, review?.body, review?.comments[0]?.body, check?.summary, check?.text].filter(
    Boolean,
  );
}

/** Parses `markdown` and lists the constructs that only unescaped untrusted text could have produced. */
function findInjections(markdown) {
  const injections: string[] = [];
  let isInCodeElement = false;
  let detailsDepth = 0;
  const nodes = parseNodes(`${markdown}\n\nEND`);
  for (const { type, value, url, children } of nodes) {
    if (/image|definition|Reference/i.test(type)) injections.push(type);
    if (type === 'heading' && !ALLOWED_HEADING.test(children[0]?.value)) injections.push('a heading');
    if (type === 'link' && !url.endsWith(children[0].value)) injections.push(`a disguised link to ${url}`);
    if (type === 'text' && !isInCodeElement && /(?<![a-z\d])@victim/.test(value)) injections.push('a mention');
    if (type !== 'html') continue;
    if (!ALLOWED_HTML.test(value.trim())) injections.push(value);
    isInCodeElement = value === '<code>';
    if (value.includes('details>')) detailsDepth += value.includes('</details>') ? -1 : 1;
  }
  if (detailsDepth !== 0 || nodes.at(-1).value !== 'END') injections.push('an unclosed element');
  if (markdown.includes('<!-- mulligan:')) injections.push('a marker');
  if (parseSlashCommand(markdown)) injections.push('a command');
  return injections;
}

test('escapes untrusted text in every field of every report', () => {
  const historyCount = listHistories(createCases()).length;
  const property = fc.property(
    fc.array(untrustedTextArbitrary, { minLength: 1, maxLength: 5 }),
    fc.integer({ min: 0, max: historyCount - 1 }),
    (texts, index) => {
      const history = listHistories(createCases(createCyclicGenerator(texts)))[index];
      const readinessReport = renderArtifacts(history.runs[0])['build-readiness.md'] ?? '';
      for (const body of [...renderBodies(history), readinessReport])
        expect({ body, injections: findInjections(body) }).toEqual({ body, injections: [] });

      const { description = '' } = renderReports(history);
      expect(description).not.toMatch(/\[skip ci\]|\b(?:fix(?:es)?|closes):?\s+#1/i);
    },
  );
  fc.assert(property, { ...SEEDED_RUNS, numRuns: 60 });
});

test.each(['[a]', '#1', 'closes', '@', '\\', '!', ''])(
  'forms no markup or closing keyword with adjacent text when every field is %j',
  (text) => {
    const { approved, inProgress } = createCases(() => text);
    expect([approved, inProgress].flatMap(renderBodies).flatMap(findInjections)).toEqual([]);
    expect(renderReports(approved).description).not.toMatch(/\b(?:fix|closes):?\s+#1/i);
  },
);

test('escapes untrusted text in every reply', () => {
  const property = fc.property(untrustedTextArbitrary, (text) => {
    const helpReply = renderHelpReply([{ name: text, label: `${text}:`, parameters: [text] }]);
    for (const body of [
      renderProblemReply(text),
      renderConfigErrorReply([text, text]),
      renderFailureReply(text),
      renderRefusedPushReply(text),
      helpReply,
    ])
      expect({ body, injections: findInjections(body) }).toEqual({ body, injections: [] });
  });
  fc.assert(property, { ...SEEDED_RUNS, numRuns: 100 });
});

test.each(['<', '`', '😀', 'a\n', '@a|'])(
  "keeps every body within GitHub's size limit and retains its commands when every field repeats %j",
  (fragment) => {
    const oversizedText = fragment.repeat(20_000);
    const { attempts_exhausted: history } = createCases(() => oversizedText).escalations;
    const { attempts } = history.runs[0].progress;
    const reviewerEnvelope = attempts[0].verdict.envelopes.find(({ layer }) => layer === 'reviewer');
    attempts.unshift(
      ...Array.from({ length: 8 }, (_, index) => ({
        ...attempts[0],
        lesson: { cause: index + oversizedText, fix: oversizedText },
      })),
    );
    attempts
      .at(-1)
      .verdict.envelopes.push({ ...reviewerEnvelope, warnings: Array(300).fill(reviewerEnvelope.blockers[0]) });

    for (const body of renderBodies(history))
      expect(Buffer.byteLength(addMarker(body, 'key'))).toBeLessThanOrEqual(65_535);
    const { outcome, description } = renderReports(history);
    expect(addMarker(outcome!, 'key')).toMatch(/Cost: \$1\.84\.\n\nTo go on, comment `\/retry /);
    expect(addMarker(description, 'key')).toContain('\nCloses #7\n');
    expect(formatPullRequestTitle(attempts[0]).length).toBeLessThanOrEqual(256);
  },
);

test('uses the branch as the pull request title when the title has only invisible characters', () => {
  const [attempt] = createCases(() => '\u200b').approved.runs[0].progress.attempts;
  expect(formatPullRequestTitle(attempt)).toBe('mulligan/7-attempt-1');
});
