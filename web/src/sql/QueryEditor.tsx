import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  closeBracketsKeymap,
  type CompletionContext,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, syntaxHighlighting } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { EditorState, StateEffect } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { type RefObject, useEffect, useEffectEvent, useRef } from "react";
import { complete, type Known } from "./completion";
import { COLOURS, DUCKDB } from "./language";
import type { Fault } from "./places";
import { changeTab, type Tab, useTabs } from "./tabs";

/** Each tab has its own, with its selection and its history, so undo never crosses tabs. */
const states = new Map<string, EditorState>();
useTabs.subscribe(({ tabs }) => {
  for (const id of states.keys()) if (!tabs.some((tab) => tab.id === id)) states.delete(id);
});

interface Props {
  tab: Tab;
  tables: Known[];
  fault?: Fault;
  viewRef: RefObject<EditorView | null>;
}

export function QueryEditor({ tab: { id, query }, tables, fault, viewRef }: Props) {
  const parent = useRef<HTMLDivElement>(null);
  const suggest = useEffectEvent((context: CompletionContext) => complete(context, tables));

  useEffect(() => {
    const extensions = [
      DUCKDB.language,
      syntaxHighlighting(COLOURS),
      lineNumbers(),
      history(),
      bracketMatching(),
      closeBrackets(),
      EditorView.lineWrapping,
      autocompletion({ override: [(context) => suggest(context)], icons: false }),
      keymap.of([
        { key: "Tab", run: acceptCompletion },
        ...closeBracketsKeymap,
        ...defaultKeymap,
        ...historyKeymap,
      ]),
      placeholder("select * from orders"),
      EditorView.contentAttributes.of({ "aria-label": "Query", tabindex: "0" }),
      EditorView.updateListener.of(({ state, docChanged }) => {
        states.set(id, state);
        if (docChanged) changeTab(id, { query: state.doc.toString() });
      }),
    ];
    const doc = useTabs.getState().tabs.find((tab) => tab.id === id)?.query ?? "";
    const before = states.get(id) ?? EditorState.create({ doc });
    const { state } = before.update({ effects: StateEffect.reconfigure.of(extensions) });
    const view = (viewRef.current = new EditorView({ state, parent: parent.current! }));
    // The arrow keys must go on moving between tabs.
    if (!document.activeElement?.matches("[role=tab]:focus-visible")) view.focus();
    return () => view.destroy();
  }, [id, viewRef]);

  useEffect(() => {
    const view = viewRef.current!;
    if (!view.state.doc.eq(view.state.toText(query)))
      view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert: query } });
    const marks = fault?.span
      ? [{ ...fault.span, severity: "error" as const, message: fault.message }]
      : [];
    view.dispatch(setDiagnostics(view.state, marks));
  }, [id, query, fault, viewRef]);

  return <div ref={parent} className="code query" />;
}
