import { expect, test } from "vitest";
import { completed, excerpt, insertAfter, logicOf, paste, remove, renameNode } from "./document";

const flow = () =>
  completed({
    nodes: [
      { id: "a.csv", type: "read_file" },
      { id: "kept", type: "filter", inputs: "a.csv" },
      { id: "both", type: "join", inputs: ["kept.rejected", "kept"] },
    ],
    layout: { "a.csv": [0, 0], kept: [260, 0], both: [520, 0] },
  });
const wiring = (doc) => Object.fromEntries(doc.nodes.map(({ id, inputs }) => [id, inputs]));

test("a chain closes over a removed step, but its other ports come loose", () => {
  const doc = flow();
  remove(doc, ["kept"]);
  expect(wiring(doc)).toEqual({ "a.csv": [], both: ["", "a.csv"] });
});

test("a renamed node keeps its wires and its place", () => {
  const doc = flow();
  renameNode(doc, "kept", "open");
  expect(wiring(doc).both).toEqual(["open.rejected", "open"]);
  expect(doc.layout.open).toEqual([260, 0]);
});

test("an inserted step takes over one port's readers, and they move aside", () => {
  const doc = flow();
  insertAfter(doc, "kept.rejected", { type: "sort" });
  expect(wiring(doc)).toMatchObject({ sort: ["kept.rejected"], both: ["sort", "kept"] });
  expect([doc.layout.sort, doc.layout.both]).toEqual([
    [520, 0],
    [780, 0],
  ]);
});

test("a copy is wired to what was copied with it, and to what the flow has", () => {
  const [doc, other] = [flow(), completed({})];
  for (const target of [doc, other]) paste(target, excerpt(flow(), ["kept", "both"]));
  expect(wiring(doc)).toMatchObject({ kept_2: ["a.csv"], both_2: ["kept_2.rejected", "kept_2"] });
  expect(wiring(other)).toEqual({ kept: [], both: ["kept.rejected", "kept"] });
});

test("a node's logic leaves out positions and the nodes after it", () => {
  expect(logicOf(flow(), "kept")).toMatchObject({
    nodes: [{ id: "a.csv" }, { id: "kept" }],
    layout: {},
  });
});
