/** GitHub treats labels that differ only in letter case as one. */
export function normalizeLabel(label: string): string {
  return label.trim().toLowerCase();
}
