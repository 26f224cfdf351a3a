import { MiniMap, Panel, useReactFlow, useViewportStore } from "@xyflow/react";
import { Maximize, Minus, Network, Plus } from "lucide-react";
import { IconButton } from "../../ui/controls";
import { CARD } from "../document";
import { FIT, tidy } from "./viewport";

/** The zoom buttons, and a minimap while part of the flow is out of sight. */
export function Navigation() {
  const view = useReactFlow();
  const isCut = useViewportStore(({ width, height, transform: [left, top, zoom] }) =>
    view.getNodes().some(({ position: { x, y } }) => {
      const [across, down] = [
        left + (x + CARD.width / 2) * zoom,
        top + (y + CARD.height / 2) * zoom,
      ];
      return across < 0 || across > width || down < 0 || down > height;
    }),
  );
  return (
    <>
      <Panel position="bottom-left" className="row zoom">
        <IconButton icon={Minus} label="Zoom out" onClick={() => view.zoomOut()} />
        <IconButton icon={Plus} label="Zoom in" onClick={() => view.zoomIn()} />
        <IconButton icon={Maximize} label="Fit to view" onClick={() => view.fitView(FIT)} />
        <IconButton icon={Network} label="Arrange the flow" onClick={() => tidy(view)} />
      </Panel>
      {isCut && (
        <MiniMap pannable zoomable nodeBorderRadius={14} style={{ width: 120, height: 60 }} />
      )}
    </>
  );
}
