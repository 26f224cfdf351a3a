import { matching } from "../ui/Search";
import { type Card, fullName } from "./tables";

/** The tables that hold every word, by namespace, each with the columns that a word is in. */
export function found(tables: Card[], text: string) {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const items = tables.map((table) => ({
    table,
    label: table.name,
    keywords: [fullName(table), table.description, ...(table.columns ?? [])],
  }));
  const groups = new Map<string, { table: Card; columns: string[] }[]>();
  for (const { table } of matching(items, text)) {
    const columns = (table.columns ?? []).filter((name) =>
      words.some((word) => name.toLowerCase().includes(word)),
    );
    if (!groups.has(table.namespace)) groups.set(table.namespace, []);
    groups.get(table.namespace)!.push({ table, columns });
  }
  return [...groups];
}
