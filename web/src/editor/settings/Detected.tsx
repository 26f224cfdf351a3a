import { plainText } from "../../ui/format";
import type { Params } from "../document";
import type { Schema } from "./context";
import { literally } from "./spelling";

interface Found {
  name: string;
  field: Schema;
  value: unknown;
}

const MARKS: Record<string, string> = { "\t": "Tab", ",": "Comma", ";": "Semicolon", "|": "Bar" };

/** What the server found for settings that were left open. Pinned, it holds for later files too. */
export function Detected({ found, onPin }: { found: Found[]; onPin: (pins: Params) => void }) {
  if (!found.length) return null;
  const pin = (label: string, words: string, some: Found[]) => (
    <button
      type="button"
      className="link"
      aria-label={label}
      onClick={() =>
        onPin(
          Object.fromEntries(
            some.map(({ name, value }) => [
              name,
              typeof value === "string" ? literally(value) : value,
            ]),
          ),
        )
      }
    >
      {words}
    </button>
  );
  return (
    <section className="box detected small" aria-label="Detected">
      <h3 className="caption">Detected</h3>
      <span />
      {found.length > 1 ? pin("Pin all", "Pin all", found) : <span />}
      {found.flatMap((each) => {
        const text = plainText(each.value);
        return [
          <span key={`${each.name} title`} className="muted clip">
            {each.field.title}
          </span>,
          <span key={`${each.name} value`} className="clip">
            {each.field["x-labels"]?.[text] ?? MARKS[text] ?? text}
          </span>,
          <span key={`${each.name} pin`}>{pin(`Pin ${each.field.title}`, "Pin", [each])}</span>,
        ];
      })}
    </section>
  );
}
