/** The canvas by keyboard and clipboard. */
import { type KeyboardEvent, useEffect } from "react";
import { isTyping } from "../../ui/shortcuts";
import { focusSettings } from "../adding";
import { addNode, completed, type Doc, excerpt, paste, remove } from "../document";
import { pastedTable } from "../settings/spreadsheet";
import { edit, editor, select } from "../store";

const ARROWS: Record<string, [number, number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};
const NUDGE = 20;

/** The nearest card in a direction; straying sideways counts for more than distance. */
function neighbour(
  { layout, nodes, notes }: Doc,
  from: string | undefined,
  [dx, dy]: [number, number],
) {
  const start = layout[from ?? ""];
  if (!start) return nodes[0]?.id;
  const distances = [...nodes, ...notes].map(({ id }) => {
    const [x, y] = layout[id] ?? start;
    const [ahead, aside] = [
      (x - start[0]) * dx + (y - start[1]) * dy,
      (x - start[0]) * dy + (y - start[1]) * dx,
    ];
    return { id, ahead, cost: ahead + 3 * Math.abs(aside) };
  });
  return distances.filter(({ ahead }) => ahead > 0).sort((a, b) => a.cost - b.cost)[0]?.id;
}

export function onCanvasKey(
  event: KeyboardEvent,
  actions: { search: () => void; removeSelected: () => void },
) {
  if (isTyping(event.target) || (event.target as Element).closest("button")) return;
  const { doc, selected } = editor();
  const [arrow, withControl] = [ARROWS[event.key], event.ctrlKey || event.metaKey];
  if (arrow && withControl) {
    edit(({ layout }) =>
      selected.forEach(
        (id) =>
          (layout[id] = [layout[id]![0] + arrow[0] * NUDGE, layout[id]![1] + arrow[1] * NUDGE]),
      ),
    );
  } else if (arrow && !event.altKey) {
    const next = neighbour(doc, selected.at(-1), arrow);
    if (next) select(event.shiftKey ? [...new Set([...selected, next])] : [next]);
  } else if (
    event.key === "Tab" &&
    !event.shiftKey &&
    (selected.length || event.currentTarget.hasAttribute("data-clicked"))
  )
    actions.search();
  else if (event.key === "Delete" || event.key === "Backspace") actions.removeSelected();
  else if (event.key === "Enter") focusSettings();
  else if (event.key === "Escape") {
    select([]);
    event.currentTarget.removeAttribute("data-clicked");
  } else if (event.key === "a" && withControl)
    select([...doc.nodes, ...doc.notes].map(({ id }) => id));
  else return;
  event.preventDefault();
}

function pasteText(text: string) {
  if (/^\s*\{\s*"nodes"/.test(text)) return edit((doc) => paste(doc, completed(JSON.parse(text))));
  const params = pastedTable(text);
  if (params) edit((doc) => addNode(doc, { type: "manual_input", params }));
}

/** Copies and pastes nodes while the canvas has the focus. Pasted cells become a manual input. */
export function useClipboard() {
  useEffect(() => {
    function handle(event: ClipboardEvent) {
      const { doc, selected } = editor();
      const focused = document.activeElement;
      const isOurs =
        focused?.closest(".canvas") || (focused === document.body && event.type === "paste");
      if (isTyping(focused) || !isOurs) return;
      event.preventDefault();
      if (event.type === "paste")
        return pasteText(event.clipboardData?.getData("text/plain") ?? "");
      if (selected.length)
        event.clipboardData?.setData("text/plain", JSON.stringify(excerpt(doc, selected)));
      if (event.type === "cut") edit((draft) => (remove(draft, selected), []));
    }
    const listening = new AbortController();
    for (const type of ["copy", "cut", "paste"] as const)
      document.addEventListener(type, handle, listening);
    return () => listening.abort();
  }, []);
}
