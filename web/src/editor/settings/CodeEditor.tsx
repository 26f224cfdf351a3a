import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  closeBracketsKeymap,
  type Completion,
  type CompletionContext,
  snippetCompletion,
} from "@codemirror/autocomplete";
import { standardKeymap } from "@codemirror/commands";
import { SQLDialect, StandardSQL } from "@codemirror/lang-sql";
import { bracketMatching, HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { Annotation, EditorState } from "@codemirror/state";
import { EditorView, keymap, placeholder } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { use, useEffect, useEffectEvent, useRef, useState } from "react";
import type { Column } from "../../api/client";
import type { Control } from "../../ui/controls";
import { usePalette } from "../queries";
import { editor } from "../store";
import { FormContext } from "./context";
import { asWritten, inFormula } from "./spelling";

const FORMULA = SQLDialect.define({
  keywords: "and or not in is like between case when then else end as",
  types: "",
  builtin: "",
  doubleQuotedStrings: true,
  identifierQuotes: "[",
  spaceAfterDashes: true,
});
const COLOURS = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--group-columns)" },
  { tag: tags.string, color: "var(--group-sources)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--group-rows)" },
  { tag: tags.comment, color: "var(--muted)" },
]);
const fromOutside = Annotation.define<boolean>();

/** The name of the function whose brackets the end of `text` is inside. */
function openCall(text: string): string | undefined {
  const calls = [];
  for (const [token, name] of text.matchAll(/'[^']*'?|"[^"]*"?|\[[^\]]*\]?|(\w*)\s*\(|\)/g)) {
    if (token === ")") calls.pop();
    else if (name !== undefined) calls.push(name.toLowerCase());
  }
  return calls.findLast(Boolean);
}

/** Undo is the flow's, so the editor keeps no history of its own. */
export default function CodeEditor({
  label,
  value,
  onChange,
  columns,
  isQuery,
}: Control<string> & { columns: Column[]; isQuery: boolean }) {
  const { functions } = usePalette();
  const problem = use(FormContext).check?.problems.find(({ span }) => span?.formula === value);
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const [call, setCall] = useState<string>();

  const changed = useEffectEvent(onChange);
  const complete = useEffectEvent((context: CompletionContext) => {
    const word = context.matchBefore(/\[[^\]]*|\$\{?\w*|[\p{L}_][\p{L}\d_]*/u);
    if ((!word && !context.explicit) || context.tokenBefore(["String", "LineComment"])) return null;
    const closer =
      context.state.sliceDoc(context.pos, context.pos + 1) ===
      (word?.text[0] === "[" ? "]" : word?.text[0] === "$" ? "}" : null);
    const spelled = (name: string) =>
      isQuery
        ? inFormula(name) === name
          ? name
          : `"${name.replaceAll('"', '""')}"`
        : inFormula(name);
    const parameters = [...(editor().doc.parameters ?? []).map(({ name }) => name), "today", "now"];
    const options: Completion[] = [
      ...columns
        .map(({ name, dtype }) => [asWritten(name), dtype] as const)
        .map(([name, dtype]) => ({
          label: word?.text[0] === "[" ? `[${name}]` : name,
          apply: spelled(name),
          detail: dtype,
          boost: 2,
        })),
      ...parameters.map((name) => ({ label: `\${${name}}`, detail: "parameter", boost: -1 })),
      ...(isQuery ? [] : functions).map(({ name, signature, help }) =>
        snippetCompletion(`${name}(\${})`, {
          label: name,
          detail: signature.slice(name.length),
          info: help,
        }),
      ),
    ];
    // Only what starts with the typed word, or has a part that does: Enter must not take a far guess.
    const typed = (word?.text ?? "").toLowerCase();
    const near = options.filter(
      ({ label }) =>
        label
          .toLowerCase()
          .split(/[_ ]/)
          .some((part) => part.startsWith(typed)) || label.toLowerCase().startsWith(typed),
    );
    return {
      from: word?.from ?? context.pos,
      to: context.pos + Number(closer),
      options: near.sort((a, b) => (b.boost ?? 0) - (a.boost ?? 0)),
      filter: false,
    };
  });

  useEffect(() => {
    const extensions = [
      (isQuery ? StandardSQL : FORMULA).language,
      syntaxHighlighting(COLOURS),
      bracketMatching(),
      closeBrackets(),
      EditorView.lineWrapping,
      autocompletion({ override: [(context) => complete(context)], icons: false }),
      keymap.of([{ key: "Tab", run: acceptCompletion }, ...closeBracketsKeymap, ...standardKeymap]),
      placeholder(isQuery ? "select * from input" : "quantity * price"),
      EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
      EditorView.updateListener.of(({ state, docChanged, transactions, view }) => {
        if (docChanged && !transactions.some((change) => change.annotation(fromOutside)))
          changed(state.doc.toString());
        setCall(
          view.hasFocus && !isQuery
            ? openCall(state.sliceDoc(0, state.selection.main.head))
            : undefined,
        );
      }),
    ];
    const created = (view.current = new EditorView({
      state: EditorState.create({ extensions }),
      parent: parent.current!,
    }));
    return () => created.destroy();
  }, [isQuery, label]);

  useEffect(() => {
    const current = view.current!;
    if (current.state.doc.toString() !== value)
      current.dispatch({
        changes: { from: 0, to: current.state.doc.length, insert: value },
        annotations: fromOutside.of(true),
      });
    const marks = problem?.span
      ? [
          {
            from: problem.span.start,
            to: problem.span.end,
            severity: "warning" as const,
            message: problem.message,
          },
        ]
      : [];
    current.dispatch(setDiagnostics(current.state, marks));
  }, [value, problem, isQuery, label]);

  const help = functions.find(({ name }) => name === call);
  return (
    <>
      <div ref={parent} className={isQuery ? "code tall" : "code"} />
      {help && (
        <p className="small">
          <code>{help.signature}</code>
          <br />
          <span className="muted">
            {help.help} <code>{help.example}</code>
          </span>
        </p>
      )}
    </>
  );
}
