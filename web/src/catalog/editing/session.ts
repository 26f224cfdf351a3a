/** One table's edits, with undo. The browser keeps them until they are saved or discarded. */
import { toast } from "sonner";
import { createStore } from "zustand";
import type { Api } from "../../api/client";
import { changesOf, type Edits, editsOf, isEmpty, NO_EDITS } from "./edits";

export interface Labelling {
  target?: string;
  classes?: string[];
  /** Also the rows that have a label. */
  review?: boolean;
  predictions?: Api["PredictionSource"];
}

export interface Fault {
  row: string;
  column: string;
  message: string;
}

interface State {
  version: number;
  keys: string[];
  labelling: Labelling;
  edits: Edits;
  past: Edits[];
  future: Edits[];
  /** What the server found wrong at the last try. */
  faults: Fault[];
  isSaving: boolean;
}

export type Session = ReturnType<typeof created>;

const MOST_UNDONE = 200;
export const FRESH = { edits: NO_EDITS, past: [], future: [], faults: [] };

function created(id: string) {
  const name = `edits:${id}`;
  const stored = (): Partial<State> => {
    try {
      const { changes, ...rest } = JSON.parse(localStorage.getItem(name)!);
      return { ...FRESH, ...rest, edits: editsOf(changes) };
    } catch {
      return {};
    }
  };
  const store = createStore<State>(() => ({
    version: 0,
    keys: [],
    labelling: {},
    isSaving: false,
    ...FRESH,
    ...stored(),
  }));
  let isFollowing = false;
  store.subscribe(({ version, keys, labelling, edits }) => {
    if (isFollowing) return;
    const text = JSON.stringify({ version, keys, labelling, changes: changesOf(edits) });
    try {
      localStorage.setItem(name, text);
    } catch {
      toast.warning("The browser has no room to keep these edits. Save them before you leave.", {
        id: name,
      });
    }
  });
  // Tabs share one set of edits, so that none overwrites another's.
  addEventListener("storage", ({ key }) => {
    if (key !== name) return;
    const theirs = stored();
    // Without edits, each tab has its own key and version.
    if (!theirs.edits || (isEmpty(theirs.edits) && isEmpty(store.getState().edits))) return;
    isFollowing = true;
    store.setState(theirs);
    isFollowing = false;
  });
  addEventListener("beforeunload", (event) => {
    if (!isEmpty(store.getState().edits)) event.preventDefault();
  });

  function change(how: (edits: Edits) => Edits) {
    const { edits, past, faults, isSaving } = store.getState();
    const next = isSaving ? edits : how(edits);
    if (next === edits) return;
    const stands = ({ row, column }: Fault) =>
      next.cells.has(row) &&
      !next.deleted.has(row) &&
      next.cells.get(row)!.get(column) === edits.cells.get(row)?.get(column);
    store.setState({
      edits: next,
      past: [...past, edits].slice(-MOST_UNDONE),
      future: [],
      faults: faults.filter(stands),
    });
  }
  function travel(from: "past" | "future", to: "past" | "future") {
    const state = store.getState();
    const edits = state[from].at(-1);
    if (!edits || state.isSaving) return;
    const stacks = { [from]: state[from].slice(0, -1), [to]: [...state[to], state.edits] };
    store.setState({ edits, faults: [], ...stacks });
  }
  return {
    ...store,
    id,
    change,
    undo: () => travel("past", "future"),
    redo: () => travel("future", "past"),
    label: (settings: Labelling) =>
      store.setState(({ labelling }) => ({ labelling: { ...labelling, ...settings } })),
  };
}

const sessions = new Map<string, Session>();

/** Edits stay with the version that they were made to. Without any, it moves to `version`. */
export function openSession(id: string, version: number): Session {
  const session = sessions.get(id) ?? created(id);
  sessions.set(id, session);
  if (isEmpty(session.getState().edits)) session.setState({ version, ...FRESH });
  return session;
}
