import {
  ArrowDownToLine,
  ArrowDownWideNarrow,
  Box,
  Columns3,
  Combine,
  CopyMinus,
  Database,
  Eraser,
  FileInput,
  Funnel,
  Grid2x2,
  Group,
  ListEnd,
  ListX,
  type LucideIcon,
  PaintBucket,
  Rows3,
  Shapes,
  Sigma,
  SquareFunction,
  Table2,
  TextCursorInput,
  SquareStack,
} from "lucide-react";
import type { NodeInfo } from "./queries";

/** A node that is not listed gets a box in its group's colour. */
const ICONS: Record<string, LucideIcon> = {
  read_file: FileInput,
  manual_input: Table2,
  select: Columns3,
  drop: Eraser,
  rename: TextCursorInput,
  cast: Shapes,
  compute: SquareFunction,
  fill_null: PaintBucket,
  window: Sigma,
  filter: Funnel,
  sort: ArrowDownWideNarrow,
  limit: ListEnd,
  unique: CopyMinus,
  drop_nulls: ListX,
  join: Combine,
  union: SquareStack,
  group_by: Group,
  pivot: Grid2x2,
  unpivot: Rows3,
  sql: Database,
  write_file: ArrowDownToLine,
};

export const iconOf = (type: string) => ICONS[type] ?? Box;

export function NodeIcon({ info }: { info?: NodeInfo }) {
  const Icon = ICONS[info?.type ?? ""] ?? Box;
  return <Icon style={{ color: `var(--group-${info?.group}, var(--muted))` }} />;
}
