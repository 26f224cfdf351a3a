import dagre from "@dagrejs/dagre";
import { CARD, completed, type Doc, freePlace, PITCH, sourceOf } from "./document";

/** Lays the nodes out from left to right. Notes keep their places where those stay free. */
export function arrange(doc: Doc) {
  const graph = new dagre.graphlib.Graph();
  graph.setGraph({ rankdir: "LR", ranksep: PITCH.x - CARD.width, nodesep: PITCH.y - CARD.height });
  const numbers = new Map(doc.nodes.map(({ id }, at) => [id, String(at)]));
  for (const number of numbers.values()) graph.setNode(number, { ...CARD });
  for (const node of doc.nodes)
    for (const input of node.inputs) {
      const source = numbers.get(sourceOf(doc, input).id);
      if (source) graph.setEdge(source, numbers.get(node.id)!, {});
    }
  dagre.layout(graph);
  const before = doc.layout;
  doc.layout = {};
  for (const [id, number] of numbers) {
    const { x, y } = graph.node(number);
    doc.layout[id] = [Math.round(x - CARD.width / 2), Math.round(y - CARD.height / 2)];
  }
  for (const { id } of doc.notes) doc.layout[id] = freePlace(doc, before[id] ?? [0, 0]);
}

/** A stored document, with a place for everything in it. */
export function drawable(raw: Record<string, unknown>): Doc {
  const doc = completed(raw);
  const unplaced = [...doc.nodes, ...doc.notes].filter(({ id }) => !Object.hasOwn(doc.layout, id));
  if (unplaced.length > doc.nodes.length / 2) arrange(doc);
  else for (const { id } of unplaced) doc.layout[id] = freePlace(doc, [0, 0]);
  return doc;
}
