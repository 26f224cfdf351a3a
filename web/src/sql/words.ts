/** DuckDB's words, and how a name is written so that it is not taken for one. */
const list = (text: string) => text.trim().split(/\s+/);

const RESERVED = list(`
  all analyse analyze and anti any array as asc asof asymmetric at authorization binary both by
  case cast check collate collation column columns concurrently constraint create cross default
  deferrable desc describe distinct do else end except false fetch for foreign freeze from full
  generated glob group having ilike in initially inner intersect into is isnull join lambda
  lateral leading left like limit map natural not notnull null offset on only or order outer
  overlaps pivot pivot_longer pivot_wider placing positional primary qualify references
  returning right select semi show similar some struct summarize symmetric table tablesample
  then to trailing true try_cast tuple union unique unpack unpivot using variadic verbose when
  where window with
`);

export const KEYWORDS = [
  ...new Set([
    ...RESERVED,
    ...list(`between by cube current exclude exists filter first following grouping interval last
      nulls over partition preceding recursive rename replace rollup row rows sample sets tables
      unbounded values`),
  ]),
];

export const TYPES = list(
  "bigint boolean date decimal double integer time timestamp timestamptz varchar",
);

export const FUNCTIONS = list(`abs any_value arg_max arg_min avg coalesce concat contains count
  date_diff date_part date_trunc dense_rank generate_series greatest lag lead least length list lower
  max median min month nullif quantile_cont range rank regexp_extract regexp_matches regexp_replace
  round row_number split_part stddev strftime string_agg strptime substring sum today trim unnest
  upper year`);

export const inSql = (name: string) =>
  /^[A-Za-z_]\w*$/.test(name) && !RESERVED.includes(name.toLowerCase())
    ? name
    : `"${name.replaceAll('"', '""')}"`;

/** The shortest way to write a table's name. */
export function tableInSql({ namespace, name }: { namespace: string; name: string }): string {
  const parts = [...namespace.split("."), name];
  const implied =
    parts.length === 3 && parts[0] === "General" ? (parts[1] === "default" ? 2 : 1) : 0;
  return parts.slice(implied).map(inSql).join(".");
}
