export type OptionalText = string | false | null | undefined;

export function omitEmpty(texts: OptionalText[]): string[] {
  return texts.flatMap((text) => text || []);
}

/** Joins the non-empty `texts` with blank lines. */
export function joinParagraphs(...texts: OptionalText[]): string {
  return omitEmpty(texts).join('\n\n');
}

export function renderBullets(items: string[]): string {
  return items.map((item) => `- ${item}`).join('\n');
}
