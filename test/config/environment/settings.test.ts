import { generateKeyPairSync } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { readPackageFile } from '../../../src/cli/package-files.ts';
import { readAdminSettings } from '../../../src/config/environment/admin.ts';
import { readRelayUrl } from '../../../src/config/environment/app.ts';
import { formatEnvLine, parseEnvFile } from '../../../src/config/environment/env-file.ts';
import { createLogger } from '../../../src/config/environment/logger.ts';
import { readServerSettings } from '../../../src/config/environment/server.ts';
import { createTemporaryDirectory } from '../../support/repository.ts';

const { privateKey, publicKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
const PEM = privateKey.export({ type: 'pkcs1', format: 'pem' }).toString().trim();
const BASE64_PEM = Buffer.from(PEM).toString('base64');
const SECRET = '3f9a1c07d2b84e65a0c1';
const VALID_ENV = { APP_ID: '42', WEBHOOK_SECRET: SECRET, PRIVATE_KEY: PEM, ANTHROPIC_API_KEY: 'sk-ant-test' };
const VALID_ENV_FILE = `APP_ID=42\nWEBHOOK_SECRET=${SECRET}\nPRIVATE_KEY="${PEM}"\nANTHROPIC_API_KEY=sk-ant-test\nMAX_RUN_USD=5\n`;
const replaceKey = (value) => VALID_ENV_FILE.replace(`"${PEM}"`, value);

describe('parseEnvFile', () => {
  test.each(
    Object.entries({
      'a byte-order mark': `\uFEFF${VALID_ENV_FILE}`,
      CRLF: VALID_ENV_FILE.replaceAll('\n', '\r\n'),
      'no final newline': VALID_ENV_FILE.trim(),
      export: VALID_ENV_FILE.replace(/^(?=[A-Z]+_)/gm, 'export '),
      'extra whitespace': VALID_ENV_FILE.replace(/^([A-Z]+_\w+)=/gm, '  $1 =\t').replaceAll('\n', ' \n'),
      'lower-case names': VALID_ENV_FILE.replace(/^[A-Z]+_\w+/gm, (name) => name.toLowerCase()),
      comments: `# MAX_RUN_USD=1\n${VALID_ENV_FILE.replace('=42', '=42 # the App').replace('=5\n', '="5"# dollars\n')}`,
      'single quotes': VALID_ENV_FILE.replaceAll('"', "'").replace('=42', "='42'"),
      'curly quotes': VALID_ENV_FILE.replace(SECRET, `“${SECRET}”`),
      'an unquoted multi-line key': replaceKey(PEM),
      'a key with \\n in quotes': replaceKey(JSON.stringify(PEM)),
      'a key with \\n and no quotes': replaceKey(PEM.replaceAll('\n', '\\n')),
      'a key with doubled backslashes': replaceKey(`"${PEM.replaceAll('\n', '\\\\n')}"`),
      'a key on one line': replaceKey(PEM.replaceAll('\n', ' ')),
      'a key in base64': replaceKey(BASE64_PEM),
      'a key in wrapped base64': replaceKey(`"${BASE64_PEM.replace(/.{76}/g, '$&\n')}"`),
    }),
  )('accepts %s', (_, text) => {
    const settings = readServerSettings(parseEnvFile(text));
    expect(settings).toEqual(readServerSettings({ ...VALID_ENV, MAX_RUN_USD: '5' }));
  });

  test('keeps a # inside an unquoted value', () => {
    expect(parseEnvFile('WEBHOOK_SECRET=long#er#secret # note\nDATA_DIR= # none\n')).toEqual({
      WEBHOOK_SECRET: 'long#er#secret',
      DATA_DIR: '',
    });
  });

  test.each(["it's#long", "long#it's", 'two words#more'])('does not truncate the unquoted value %s', (value) => {
    expect(parseEnvFile(`A_B=${value} # note`)).toEqual({ A_B: value });
  });

  test('rejects an unparsable line by number, without printing its value', () => {
    expect(() => parseEnvFile('APP_ID=1\nMAX_RUN_USD 5\n')).toThrow(
      /^Line 2 of \.env cannot be read\. Write it as MAX_RUN_USD=value\.$/,
    );
    expect(() => parseEnvFile('set MAX_RUN_USD=5')).toThrow('Line 1');
    expect(() => parseEnvFile(Buffer.from(VALID_ENV_FILE, 'utf16le').toString())).toThrow('Save it again as UTF-8');
  });

  test.each([BASE64_PEM, 'https://smee.io/a?b=c#d', 'two words', 'a$b"c'])(
    'parses the output of formatEnvLine %#',
    (value) => {
      expect(parseEnvFile(formatEnvLine('A_B', value))).toEqual({ A_B: value });
    },
  );
});

test('reads the private key from PRIVATE_KEY_PATH', async () => {
  const file = path.join(await createTemporaryDirectory(), 'app.pem');
  fs.writeFileSync(file, `\uFEFF${PEM.replaceAll('\n', '\r\n')}`);
  const { app, workspace: workspaceOptions } = readServerSettings({
    ...VALID_ENV,
    PRIVATE_KEY: undefined,
    PRIVATE_KEY_PATH: file,
  });
  expect(app).toEqual(readServerSettings(VALID_ENV).app);
  expect(workspaceOptions.secretPaths).toContain(file);
});

test.each([
  [{ APP_ID: undefined }, /APP_ID is not set.*mulligan setup/],
  [{ APP_ID: 'Iv1.8a61f9b3a7aba766' }, /APP_ID is "Iv1.*number/],
  [{ WEBHOOK_SECRET: undefined }, /WEBHOOK_SECRET is not set.*openssl rand/],
  [{ WEBHOOK_SECRET: 'development' }, /WEBHOOK_SECRET is a placeholder.*openssl rand/],
  [{ WEBHOOK_SECRET: 'your-webhook-secret-here' }, /WEBHOOK_SECRET is a placeholder/],
  [{ PRIVATE_KEY: undefined }, /PRIVATE_KEY is not set.*PRIVATE_KEY_PATH/],
  [{ PRIVATE_KEY: PEM.slice(0, 500) }, /PRIVATE_KEY does not hold a whole RSA private key/],
  [{ PRIVATE_KEY: publicKey.export({ type: 'spki', format: 'pem' }).toString() }, /PRIVATE_KEY does not hold/],
  [{ PRIVATE_KEY: './app.pem' }, /set PRIVATE_KEY_PATH instead/],
  [{ PRIVATE_KEY_PATH: 'app.pem' }, /Both PRIVATE_KEY and PRIVATE_KEY_PATH/],
  [{ PRIVATE_KEY: undefined, PRIVATE_KEY_PATH: '/no/app.pem' }, /names \/no\/app.pem, which cannot be read/],
  [
    { PRIVATE_KEY: undefined, PRIVATE_KEY_PATH: BASE64_PEM },
    /^PRIVATE_KEY_PATH holds the key itself\. Rename it to PRIVATE_KEY\.$/,
  ],
  [{ ANTHROPIC_API_KEY: undefined }, /ANTHROPIC_API_KEY is not set/],
  [{ ANTHROPIC_API_KEY: 'sk-ant-…' }, /ANTHROPIC_API_KEY is a placeholder/],
  [{ FAST_MODEL: 'claude-new' }, /FAST_MODEL is "claude-new", whose price is not known. Set FAST_PRICE/],
  [{ DEEP_PRICE: '4,20' }, /DEEP_PRICE is "4,20"/],
  [{ DEEP_PRICE: '0,0,0' }, /DEEP_PRICE is "0,0,0"/],
  [{ MAX_RUN_USD: '2,5' }, /MAX_RUN_USD is "2,5"/],
  [{ MAX_DAILY_USD: '0' }, /MAX_DAILY_USD is "0"/],
  [{ PORT: '70000' }, /PORT is "70000"/],
  [{ GITHUB_API_URL: 'ghe.example.com' }, /GITHUB_API_URL is not an address/],
  [{ DATABASE_URL: 'mysql://db' }, /DATABASE_URL must start with postgres/],
])('rejects an invalid setting with its name and the fix %#', (overrides, message) => {
  expect(() => readServerSettings({ ...VALID_ENV, ...overrides })).toThrow(message);
});

test('uses the configured price for an unknown model', () => {
  const { models } = readServerSettings({ ...VALID_ENV, FAST_MODEL: 'claude-new', FAST_PRICE: '1, 5, 0.1' }).model;
  expect(models.fast).toEqual({ id: 'claude-new', price: { input: 1, output: 5, cacheRead: 0.1 } });
});

describe('.env.example', () => {
  const exampleEnv = parseEnvFile(readPackageFile('.env.example').replace(/^# (?=[A-Z_]+=)/gm, ''));
  const readAllSettings = (env) => [
    readServerSettings(env),
    readAdminSettings(env),
    readRelayUrl(env),
    createLogger(env, 'info').level,
  ];

  test('lists every setting that is read, as does docs/setup.md', () => {
    const accessedNames = new Set<string | symbol>();
    readAllSettings(new Proxy(VALID_ENV, { get: (env, name) => (accessedNames.add(name), env[name]) }));
    accessedNames.delete('XDG_DATA_HOME');
    const setupDoc = fs.readFileSync(new URL('../../../docs/setup.md', import.meta.url), 'utf8');
    const documentedNames = setupDoc.match(/^\| `[A-Z_]+`[^|]*/gm)!.flatMap((cell) => cell.match(/[A-Z_]+/g));
    expect(new Set(Object.keys(exampleEnv))).toEqual(accessedNames);
    expect(new Set(documentedNames)).toEqual(accessedNames);
  });

  test('lists the actual default values', () => {
    const exampleDefaults = Object.fromEntries(Object.entries(exampleEnv).filter(([, value]) => value !== ''));
    expect(readAllSettings({ ...exampleDefaults, ...VALID_ENV })).toEqual(readAllSettings(VALID_ENV));
  });
});
