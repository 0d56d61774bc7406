const MASK = '[redacted]';

const TOKEN = /gh[pousr]_[\w.-]{35,}[\w-]|github_pat_\w{22,}|sk-ant-[\w-]{16,}/g;
/** A PEM private key. If the END line was truncated, this matches all the base64 lines after BEGIN. */
const PRIVATE_KEY =
  /-----BEGIN [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:(?:(?!-----)[^])*-----END [A-Z\d ]{0,30}-----|(?:(?:\s|\\[nr])+(?:\d{4}-[\d:.T-]+Z )?[A-Za-z\d+/=]{16,})*)/g;
const URL_PASSWORD = /(:\/\/[^\s:/?#"'<>]*:)[^\s/?#"<>]+(?=@)/g;
const AUTHORIZATION = /(authorization["']?[:=] ?["']?(?:basic|bearer|token) )[\w.+/=-]{8,}/gi;

/** Masks credentials in a log or an error message. */
export function redactSecrets(text: string): string {
  return text
    .replace(PRIVATE_KEY, MASK)
    .replace(TOKEN, MASK)
    .replace(URL_PASSWORD, `$1${MASK}`)
    .replace(AUTHORIZATION, `$1${MASK}`);
}
