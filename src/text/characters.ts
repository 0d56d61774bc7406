/* oxlint-disable no-control-regex -- control characters are what this file removes */

const ESCAPE_SEQUENCE = /(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[ -/]*[0-~]/g;
const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f]/g;
const INVISIBLE = /[\p{Default_Ignorable_Code_Point}\ufff9-\ufffb]+/gu;

/** Joiners and variation selectors that affect how an emoji or a script such as Persian renders. These are kept. */
const SHAPING =
  /(?<=[\p{Extended_Pictographic}\p{Emoji_Modifier}])(?:\ufe0f?\u200d(?=\p{Extended_Pictographic})|\ufe0f)|\ufe0f(?=\u20e3)|(?<=[\u0600-\u0dff])(?:\u200c|\u200d)/uy;

export function normalizeLineEndings(text: string): string {
  return text.replace(/\r\n?/g, '\n');
}

/** Removes escape sequences and control, zero-width, bidi and tag characters. Keeps tabs and LF. */
export function stripControlCharacters(text: string): string {
  const strippedText = normalizeLineEndings(text)
    .replace(/[\u2028\u2029]/g, ' ')
    .replace(ESCAPE_SEQUENCE, '')
    .replace(CONTROL, '');
  return strippedText.replace(INVISIBLE, (_match, offset: number) => {
    SHAPING.lastIndex = offset;
    return SHAPING.exec(strippedText)?.[0] ?? '';
  });
}
