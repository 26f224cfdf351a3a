import {
  CellStyleModule,
  ClientSideRowModelModule,
  type ColDef,
  ColumnApiModule,
  CustomEditorModule,
  type GridApi,
  RenderApiModule,
  RowSelectionModule,
  ScrollApiModule,
  TextEditorModule,
} from "ag-grid-community";
import {
  AgGridReact,
  type CustomCellEditorProps,
  type CustomCellRendererProps,
} from "ag-grid-react";
import { KeyRound, Lock } from "lucide-react";
import {
  type KeyboardEvent,
  useEffect,
  useEffectEvent,
  useLayoutEffect,
  useMemo,
  useState,
} from "react";
import Papa from "papaparse";
import { toast } from "sonner";
import type { Column } from "../../api/client";
import { SELECTION, THEME } from "../../editor/data/Grid";
import { asWritten } from "../../editor/settings/spelling";
import { pastedCells } from "../../editor/settings/spreadsheet";
import { isNumeric, typeMark } from "../../ui/format";
import { isTyping } from "../../ui/shortcuts";
import {
  canSet,
  type Cell,
  type Entry,
  isTypable,
  looksLike,
  pasted,
  type Row,
  type Sheet,
  valueOf,
  withCells,
  withDeleted,
} from "./edits";
import type { Session } from "./session";

const MODULES = [
  CellStyleModule,
  ClientSideRowModelModule,
  ColumnApiModule,
  CustomEditorModule,
  RenderApiModule,
  RowSelectionModule,
  ScrollApiModule,
  TextEditorModule,
];
const DEFAULTS: ColDef<Row> = {
  sortable: false,
  cellDataType: false,
  suppressMovable: true,
  suppressKeyboardEvent: ({ event, editing }) =>
    editing ? event.key === "Enter" && event.shiftKey : event.key === "Delete",
};
const rowId = ({ data }: { data: Row }) => data.id;
const leave = () => false;

function Header({ shown, isKey, isNew }: { shown: Column; isKey: boolean; isNew: boolean }) {
  return (
    <div className="row grow" title={`${shown.name}: ${shown.dtype}${isKey ? ", key" : ""}`}>
      {isKey ? <KeyRound className="muted" /> : !isTypable(shown) && <Lock className="muted" />}
      <strong className="clip">{shown.name}</strong>
      <span className="type">{typeMark(shown.dtype)}</span>
      {isNew && (
        <span className="badge" data-tone="success">
          new
        </span>
      )}
    </div>
  );
}

const Shown = ({ value }: CustomCellRendererProps) =>
  value === null ? <span className="absent">null</span> : value.replace(/\r?\n/g, " ↵ ");

/** An input would drop line breaks. It holds its own text, for the grid's lags behind fast typing. */
function CellBox({ value, onValueChange, eventKey, colDef }: CustomCellEditorProps<Row, Cell>) {
  const typed = eventKey === "Backspace" ? "" : eventKey?.length === 1 ? eventKey : undefined;
  const [text, setText] = useState(typed ?? value ?? "");
  const start = useEffectEvent(() => typed !== undefined && onValueChange(text));
  useLayoutEffect(() => void start(), []);
  return (
    <textarea
      className="cell-box"
      aria-label={colDef.headerName}
      autoFocus
      spellCheck={false}
      value={text}
      onFocus={({ target }) => target.setSelectionRange(target.value.length, target.value.length)}
      onChange={({ target }) => (setText(target.value), onValueChange(target.value))}
      onKeyDown={(event) => event.key === "Enter" && !event.shiftKey && event.preventDefault()}
    />
  );
}

function definitions(session: Session, keys: string[], columns: Column[], first: Row[]) {
  const edits = () => session.getState().edits;
  const isDeleted = ({ data }: { data?: Row }) => edits().deleted.has(data!.id);
  const states = { deleted: isDeleted, added: ({ data }: { data?: Row }) => !data!.cells };
  const numbers: ColDef<Row> = {
    colId: "row",
    headerName: "#",
    valueGetter: (at) =>
      isDeleted(at) ? "deleted" : at.data!.cells ? at.node!.rowIndex! + 1 : "new",
    width: 64,
    pinned: "left",
    resizable: false,
    cellClass: "row-number",
    headerClass: "row-number",
    cellClassRules: states,
  };
  const others = columns.map((column, at): ColDef<Row> => {
    const { name, dtype } = column;
    const isChanged = ({ data }: { data?: Row }) => !!edits().cells.get(data!.id)?.has(name);
    const lengths = first.map((row) => row.cells?.get(name)?.length ?? 0);
    const isNew = edits().columns.includes(column);
    return {
      colId: String(at),
      headerName: name,
      headerComponent: Header,
      headerComponentParams: { shown: column, isKey: keys.includes(name), isNew },
      valueGetter: ({ data }) => valueOf(edits(), data!, name),
      valueSetter: ({ data, newValue }) => {
        const value = dtype === "string" || newValue?.trim() ? newValue : null;
        if (value !== valueOf(edits(), data, name))
          session.change((now) => withCells(now, [[data, name, value]]));
        return false;
      },
      editable: (at) => canSet(keys, at.data!, column) && !isDeleted(at),
      cellEditor: CellBox,
      cellRenderer: Shown,
      cellClass: isNumeric(dtype) ? "number" : "",
      cellClassRules: {
        ...states,
        changed: (at) => !!at.data!.cells && isChanged(at),
        locked: ({ data }) => !canSet(keys, data!, column),
        faulty: (at) =>
          (isChanged(at) && !looksLike(valueOf(edits(), at.data!, name), column)) ||
          session
            .getState()
            .faults.some(({ row, column }) => row === at.data!.id && column === name),
      },
      initialWidth: Math.min(360, Math.max(140, 26 + Math.max(name.length + 10, ...lengths) * 8.2)),
    };
  });
  return [numbers, ...others];
}

/** The selected rows if the cursor is among them, or else its own. */
function chosenRows(grid: GridApi<Row>, sheet: Sheet): Row[] {
  const focused = sheet.rows[grid.getFocusedCell()?.rowIndex ?? -1];
  const selected = grid.getSelectedRows();
  return !focused || selected.some(({ id }) => id === focused.id) ? selected : [focused];
}

export function toggleDeleted(session: Session, grid: GridApi<Row>, sheet: Sheet) {
  const rows = chosenRows(grid, sheet);
  if (!rows.length) return void toast("Click a row first. Shift or Ctrl selects several.");
  session.change((edits) =>
    withDeleted(edits, rows, !rows.every(({ id }) => edits.deleted.has(id))),
  );
}

interface Props {
  session: Session;
  sheet: Sheet;
  isCurrent: boolean;
  onReady: (grid: GridApi<Row>) => void;
}

export function EditGrid({ session, sheet, isCurrent, onReady }: Props) {
  const { keys, columns, rows } = sheet;
  const [first] = useState(() => rows.slice(0, 100));
  const columnDefs = useMemo(
    () => definitions(session, keys, columns, first),
    [session, keys, columns, first],
  );
  const [grid, setGrid] = useState<GridApi<Row>>();
  useEffect(() => session.subscribe(() => grid?.refreshCells()), [session, grid]);

  function cursor() {
    const cell = grid?.getFocusedCell();
    const [top, left] = [cell?.rowIndex ?? -1, Number(cell?.column.getColId())];
    const focused = document.activeElement;
    const isOn = isCurrent && focused?.closest(".edit-grid .ag-cell") && !isTyping(focused);
    return isOn && rows[top] && columns[left] ? { top, left, column: columns[left] } : undefined;
  }
  function fill(column: Column, value: Cell) {
    const { edits } = session.getState();
    const entries = chosenRows(grid!, sheet)
      .filter(({ id }) => !edits.deleted.has(id))
      .filter((row) => valueOf(edits, row, column.name) !== value)
      .map((row): Entry => [row, column.name, value]);
    if (!entries.every(([row]) => canSet(keys, row, column))) explainLock(column);
    else if (entries.length) session.change((now) => withCells(now, entries));
  }
  const explainLock = (column: Column) =>
    toast(
      isTypable(column)
        ? "A key cannot be changed. Delete the row, and add another."
        : `A ${column.dtype} cannot be typed in.`,
      { id: "locked" },
    );
  function onKeyDown(event: KeyboardEvent) {
    const at = cursor();
    if (!at) return;
    const hasCtrl = event.ctrlKey || event.metaKey;
    if (event.key === "Delete" && hasCtrl) toggleDeleted(session, grid!, sheet);
    else if (event.key === "Delete") fill(at.column, null);
    else if (/^\S$/u.test(event.key) && !hasCtrl && !canSet(keys, rows[at.top]!, at.column))
      explainLock(at.column);
  }
  const onClipboard = useEffectEvent((event: ClipboardEvent) => {
    const at = cursor();
    if (!at || !event.clipboardData) return;
    event.preventDefault();
    if (event.type === "copy") {
      const value = valueOf(session.getState().edits, rows[at.top]!, at.column.name);
      return event.clipboardData.setData(
        "text/plain",
        Papa.unparse([[value]], { delimiter: "\t" }),
      );
    }
    const text = event.clipboardData.getData("text/plain");
    const block = pastedCells(text).map((line) => line.map(asWritten));
    if (block.length === 1 && block[0]!.length === 1) return fill(at.column, block[0]![0] || null);
    try {
      session.change((edits) => pasted(edits, sheet, at.top, at.left, block));
    } catch (error) {
      toast.error((error as Error).message);
    }
  });
  // A browser sends these to wherever text was last selected, not to the cell with the focus.
  useEffect(() => {
    const stop = new AbortController();
    for (const type of ["copy", "paste"] as const)
      document.addEventListener(type, (event) => onClipboard(event), stop);
    return () => stop.abort();
  }, []);

  return (
    <div
      className="grid edit-grid"
      data-stale={!isCurrent || undefined}
      inert={!isCurrent}
      onKeyDown={onKeyDown}
    >
      <AgGridReact
        modules={MODULES}
        theme={THEME}
        columnDefs={columnDefs}
        defaultColDef={DEFAULTS}
        rowData={rows}
        getRowId={rowId}
        rowSelection={SELECTION}
        rowHeight={28}
        headerHeight={34}
        animateRows={false}
        suppressNoRowsOverlay
        stopEditingWhenCellsLoseFocus
        enterNavigatesVerticallyAfterEdit
        tabToNextCell={({ editing, nextCellPosition }) => (editing && nextCellPosition) || false}
        tabToNextHeader={leave}
        onRowDataUpdated={({ api }) => api.refreshCells()}
        onGridReady={({ api }) => (setGrid(api), onReady(api))}
      />
      {!rows.length && <p className="state">No rows. Change the filter, or add one.</p>}
    </div>
  );
}
