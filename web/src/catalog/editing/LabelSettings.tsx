import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { toast } from "sonner";
import { useStore } from "zustand";
import { answer, api, type Column } from "../../api/client";
import { literally } from "../../editor/settings/spelling";
import {
  AddButton,
  Button,
  Checkbox,
  type Choices,
  Field,
  RemoveButton,
  Select,
  TextInput,
} from "../../ui/controls";
import { isNumeric } from "../../ui/format";
import { Notice } from "../../ui/states";
import { useCatalog } from "../tables";
import { addColumn } from "./dialogs";
import { isTypable, looksLike } from "./edits";
import type { Session } from "./session";

/** The keys of the first ten classes. */
export const DIGITS = [..."1234567890"];

interface Props {
  session: Session;
  columns: Column[];
  target?: Column;
  classes: string[];
  /** The values that the column and the predictions have. */
  found: string[];
}

const named = (columns: Column[]): Choices => columns.map(({ name }) => [name, name]);

export function LabelSettings({ session, columns, target, classes, found }: Props) {
  const { keys, labelling } = useStore(session);
  const [typed, setTyped] = useState("");
  const aim = (name?: string) => name && session.label({ target: name, classes: undefined });
  function addClass() {
    const name = typed.trim();
    if (!looksLike(name, target!))
      return toast.error(`"${name}" does not fit ${target!.name}, which is ${target!.dtype}.`);
    if (name) session.label({ classes: [...new Set([...classes, name])] });
    setTyped("");
  }
  return (
    <aside className="side stack loose" aria-label="Labelling">
      <Field title="Column to label">
        <Select
          label="Column to label"
          value={target?.name ?? ""}
          choices={named(columns.filter((c) => isTypable(c) && !keys.includes(c.name)))}
          onChange={aim}
        />
        <AddButton onClick={() => addColumn(session, columns, "label").then(aim)}>
          New column
        </AddButton>
      </Field>
      {target && (
        <>
          <Field title="Classes">
            <ul aria-label="Classes">
              {classes.map((name, at) => (
                <li key={name} className="row">
                  <kbd>{DIGITS[at]}</kbd>
                  <span className="grow clip">{name}</span>
                  <RemoveButton
                    what={name}
                    onClick={() => session.label({ classes: classes.filter((c) => c !== name) })}
                  />
                </li>
              ))}
            </ul>
            <form className="row" onSubmit={(event) => (event.preventDefault(), addClass())}>
              <TextInput
                label="New class"
                placeholder="New class"
                value={typed}
                onChange={setTyped}
              />
              <Button type="submit">Add</Button>
            </form>
            <div className="row wrap">
              {found
                .filter((name) => !classes.includes(name))
                .map((name) => (
                  <AddButton
                    key={name}
                    onClick={() => session.label({ classes: [...classes, name] })}
                  >
                    {name}
                  </AddButton>
                ))}
            </div>
          </Field>
          <Checkbox
            label="Also rows that have a label"
            value={!!labelling.review}
            onChange={(review) => session.label({ review })}
          />
          <Predictions session={session} />
        </>
      )}
    </aside>
  );
}

function Predictions({ session }: { session: Session }) {
  const { keys, labelling } = useStore(session);
  const source = labelling.predictions;
  const catalog = useCatalog();
  const tables = catalog.data?.tables.filter(({ id }) => id !== session.id) ?? [];
  const table = tables.find(({ id }) => id === source?.table);
  const shape = useQuery({
    queryKey: ["editing", session.id, "predictions", table],
    enabled: !!table,
    queryFn: ({ signal }) => {
      const params = { table: literally(`${table!.namespace}.${table!.name}`) };
      const flow = { nodes: [{ id: "predictions", type: "read_catalog", params }] };
      const body = { flow, node: "predictions", limit: 0 };
      return answer(api.POST("/api/preview", { body, signal }));
    },
  });
  const columns = shape.data?.columns.filter((c) => isTypable(c) && !keys.includes(c.name)) ?? [];
  const error = catalog.error ?? shape.error;
  return (
    <>
      <Field title="Suggestions from" help={`A table of predictions, joined on ${keys.join(", ")}`}>
        <Select
          label="Suggestions from"
          value={source?.table ?? ""}
          choices={[["", "No table"], ...tables.map((t): Choices[0] => [t.id, t.short_name])]}
          onChange={(id) =>
            session.label({ predictions: id ? { table: id, column: "" } : undefined })
          }
        />
      </Field>
      {error && <Notice tone="danger">{error.message}</Notice>}
      {source && (
        <>
          <Field title="Predicted class">
            <Select
              label="Predicted class"
              value={source.column}
              choices={named(columns)}
              onChange={(column) => session.label({ predictions: { ...source, column } })}
            />
          </Field>
          <Field title="Its probability" help="The least confident rows of the table come first">
            <Select
              label="Its probability"
              value={source.probability ?? ""}
              choices={[["", "None"], ...named(columns.filter(({ dtype }) => isNumeric(dtype)))]}
              onChange={(name) =>
                session.label({ predictions: { ...source, probability: name || null } })
              }
            />
          </Field>
        </>
      )}
    </>
  );
}
