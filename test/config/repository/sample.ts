import { parseConfig } from '../../../src/config/repository/parse.ts';

export const SAMPLE = `max_retries: 1
base: develop # a comment
setup: npm ci
env: { TZ: UTC }
checks:
  test: npm test
  lint: { run: npm run lint, required: false, timeout_minutes: 5, paths: ["src/**"] }
tests: { files: ["test/**"], run: "npx jest {files}" }
docs: ["**/*.md", "docs/**"]
signoff: true
limits: { usd: 30, minutes: 45 }
directives:
  upgrade:
    extends: build-fast
    label: "build:upgrade"
    instructions: Upgrade {package} and fix what breaks.
    parameters: { package: { required: true } }
    paths: ["package*.json", "src/**"]
`;

export const parseText = (text) => parseConfig([{ path: 'mulligan.yml', text }]);

export function parseValidConfig(text) {
  const parsed = parseText(text);
  if (parsed.kind === 'invalid') throw new Error(parsed.problems.join('\n'));
  return parsed.config;
}
