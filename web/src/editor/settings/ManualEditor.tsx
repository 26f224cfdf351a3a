import { type ClipboardEvent, use, useState } from "react";
import { AddButton, RemoveButton, TextInput } from "../../ui/controls";
import { counted, plainText } from "../../ui/format";
import { unusedName, withValue } from "../document";
import { type EditorProps, FormContext } from "./context";
import { NameInput, TypeSelect } from "./inputs";
import { paramsOf, pastedCells, pastedTable, type Sheet, sheetOf, typeOf } from "./spreadsheet";

const MOST_CELLS = 1500;

export function ManualEditor({ node, setParams }: EditorProps) {
  const sheet = sheetOf(node.params);
  const { names, cells, types } = sheet;
  const [chosen, setChosen] = useState<number[]>([]);
  const found = use(FormContext).check?.ports.main;
  const set = (change: Partial<Sheet>) => setParams(paramsOf({ ...sheet, ...change }));
  const shown = cells.slice(0, Math.ceil(MOST_CELLS / (names.length || 1)));

  /** Writes cells from a corner on. A column's type follows its values, unless it was chosen. */
  function write(top: number, left: number, block: string[][]) {
    const wider = [...names];
    while (block.some((row) => left + row.length > wider.length))
      wider.push(unusedName(`column_${wider.length + 1}`, wider));
    const next = Array.from({ length: Math.max(cells.length, top + block.length) }, (_, y) =>
      wider.map((_, x) => block[y - top]?.[x - left] ?? cells[y]?.[x]),
    );
    const column = (of: unknown[][], x: number) => of.map((row) => row[x]);
    const follows = (name: string, x: number) =>
      block[0]?.[x - left] !== undefined &&
      !chosen.includes(x) &&
      (!types[name] || types[name] === typeOf(column(cells, x)));
    const retyped = wider.flatMap((name, x) =>
      follows(name, x) ? [[name, typeOf(column(next, x))]] : [],
    );
    set({ names: wider, cells: next, types: { ...types, ...Object.fromEntries(retyped) } });
  }
  function pasteAt(event: ClipboardEvent, top: number, left: number) {
    const text = event.clipboardData.getData("text/plain");
    if (!/[\t\n]/.test(text)) return;
    event.preventDefault();
    write(top, left, pastedCells(text));
  }
  function addColumn() {
    const name = unusedName(`column_${names.length + 1}`, names);
    set({
      names: [...names, name],
      cells: cells.length ? cells : [[]],
      types: { ...types, [name]: "string" },
    });
  }
  const replace = (text: string) => {
    const params = pastedTable(text);
    if (params) setParams(params);
  };
  const rename = (x: number, name: string) =>
    set({ names: names.with(x, name), types: withValue(types, name, types[names[x]!]) });
  return (
    <>
      <textarea
        className="input paste"
        aria-label="Paste a table"
        value=""
        onChange={({ target }) => replace(target.value)}
        placeholder={`Copy cells in a spreadsheet, with their header row, and paste them here${names.length ? " to replace this table" : ""}.`}
      />
      {names.length > 0 && (
        <div className="sheet">
          <table>
            <thead>
              <tr>
                {names.map((name, x) => (
                  <th key={x}>
                    <div className="row">
                      <NameInput
                        label={`Name of column ${x + 1}`}
                        value={name}
                        taken={names}
                        onChange={(next) => rename(x, next)}
                      />
                      <RemoveButton
                        what={name}
                        onClick={() =>
                          set({
                            names: names.toSpliced(x, 1),
                            cells: names.length > 1 ? cells.map((row) => row.toSpliced(x, 1)) : [],
                          })
                        }
                      />
                    </div>
                    <TypeSelect
                      label={`Type of ${name}`}
                      value={types[name] ?? found?.[x]?.dtype ?? ""}
                      onChange={(type) => {
                        setChosen([...chosen, x]);
                        set({ types: { ...types, [name]: type } });
                      }}
                    />
                  </th>
                ))}
                <td />
              </tr>
            </thead>
            <tbody>
              {shown.map((row, y) => (
                <tr key={y}>
                  {row.map((cell, x) => (
                    <td key={x}>
                      <TextInput
                        label={`${names[x]}, row ${y + 1}`}
                        value={plainText(cell)}
                        onChange={(text) => write(y, x, [[text]])}
                        onPaste={(event) => pasteAt(event, y, x)}
                      />
                    </td>
                  ))}
                  <td>
                    <RemoveButton
                      what={`row ${y + 1}`}
                      onClick={() => set({ cells: cells.toSpliced(y, 1) })}
                    />
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
      {shown.length < cells.length && (
        <p className="muted small">
          The other {counted(cells.length - shown.length, "row")} are kept, but not shown here.
        </p>
      )}
      <div className="row" style={{ gap: 16 }}>
        {names.length > 0 && (
          <AddButton onClick={() => set({ cells: [...cells, []] })}>Add a row</AddButton>
        )}
        <AddButton onClick={addColumn}>Add a column</AddButton>
      </div>
    </>
  );
}
