/** Filling the catalog, by runs on the server. */
import { expect, step } from "./editor";
import type { Server } from "./server";

/** Saves and runs a flow, and gives the number of rows that its first output got. */
export async function run(server: Server, name: string, nodes: object[]): Promise<number> {
  const flow = await server.call("/api/flows", { name, document: { nodes } });
  const { id } = await server.call("/api/runs", { flow_id: flow.id });
  const state = () => server.call(`/api/runs/${id}`);
  await expect.poll(async () => (await state()).finished_at, { timeout: 60_000 }).toBeTruthy();
  const { error, outputs } = await state();
  expect(error).toBeNull();
  return outputs[0].rows;
}

/** An upsert is by `id`, and tracks changes. */
export function put(server: Server, table: string, rows: object[], write_mode = "upsert") {
  const merging = write_mode === "upsert" && { merge_keys: ["id"], track_changes: true };
  return run(server, "Load", [
    step("rows", "manual_input", [], { rows }),
    step("out", "write_catalog", ["rows"], { table, write_mode, ...merging }),
  ]);
}

/** Delivers a table's changes by the cursor `nightly`. */
export const follow = (server: Server, table: string) =>
  run(server, "Follow", [
    step("new", "read_catalog", [], {
      table,
      changes_since: "last_run",
      changes_consumer: "nightly",
    }),
    step("ids", "select", ["new"], { columns: ["id"] }),
    step("out", "write_catalog", ["ids"], { table: "delivered", write_mode: "append" }),
  ]);

export async function tableId(server: Server, name: string): Promise<string> {
  const { tables } = await server.call("/api/catalog");
  return tables.find((table: { short_name: string }) => table.short_name === name).id;
}
