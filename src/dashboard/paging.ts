export interface Page<Item> {
  items: Item[];
  /** 1-based. */
  number: number;
  pageCount: number;
  /** The index of `items[0]` in the unpaginated list. */
  offset: number;
}

/** Clamps `requestedPage` to 1..`pageCount`. A missing or non-numeric value selects page 1. */
export function selectPage<Item>(items: Item[], pageSize: number, requestedPage: string | undefined): Page<Item> {
  const pageCount = Math.max(1, Math.ceil(items.length / pageSize));
  const number = Math.min(pageCount, Math.max(1, Math.trunc(Number(requestedPage)) || 1));
  const offset = (number - 1) * pageSize;
  return { items: items.slice(offset, offset + pageSize), number, pageCount, offset };
}
