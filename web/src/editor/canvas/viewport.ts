import { type ReactFlowInstance, useViewportStore } from "@xyflow/react";
import { arrange } from "../arrange";
import { CARD, type Point } from "../document";
import { edit } from "../store";

type View = Pick<
  ReactFlowInstance,
  "fitView" | "screenToFlowPosition" | "flowToScreenPosition" | "getViewport" | "setViewport"
>;

export const FIT = { maxZoom: 1, padding: { x: "24px", top: "20px", bottom: "48px" } } as const;
const MARGIN = 32;

/** Small cards say less, in larger type. Cards too small to read say nothing. */
export const useCardSize = () =>
  useViewportStore(({ transform: [, , zoom] }) =>
    zoom < 0.25 ? "tiny" : zoom < 0.55 ? "small" : "full",
  );

const frame = () => document.querySelector(".canvas")!.getBoundingClientRect();

/** Where a card goes to be centred on a point of the screen. */
export function placeAt(
  view: View,
  { clientX, clientY }: { clientX: number; clientY: number },
): Point {
  const { x, y } = view.screenToFlowPosition({ x: clientX, y: clientY });
  return [x - CARD.width / 2, y - CARD.height / 2];
}

export function middleOf(view: View): Point {
  const { left, top, width, height } = frame();
  return placeAt(view, { clientX: left + width / 2, clientY: top + height / 2 });
}

/** Pans just far enough to show a card. */
export function reveal(view: View, [x, y]: Point) {
  const [start, end] = [
    { x, y },
    { x: x + CARD.width, y: y + CARD.height },
  ].map(view.flowToScreenPosition);
  const { left, right, top, bottom } = frame();
  const shift = (low: number, high: number) =>
    low > 0 ? low + MARGIN : high < 0 ? high - MARGIN : 0;
  const [dx, dy] = [shift(left - start!.x, right - end!.x), shift(top - start!.y, bottom - end!.y)];
  const now = view.getViewport();
  if (dx || dy)
    void view.setViewport(
      { ...now, x: now.x + dx, y: now.y + dy },
      { duration: 150, interpolate: "linear" },
    );
}

export function tidy(view: View) {
  edit(arrange);
  void view.fitView(FIT);
}
