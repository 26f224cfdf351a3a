import "./data.css";
import { useState } from "react";
import type { Column } from "../../api/client";
import { Button, TextInput } from "../../ui/controls";
import { typeMark } from "../../ui/format";
import { Loaded } from "../../ui/states";
import { type Subject, useProfile } from "../queries";
import { Figures, Histogram, ProfileBadge, TopValues } from "./statistics";

const AT_A_TIME = 60;

export function ProfileTab({ subject, columns }: { subject: Subject; columns: Column[] }) {
  const [text, setText] = useState("");
  const [count, setCount] = useState(AT_A_TIME);
  const names = columns
    .map(({ name }) => name)
    .filter((name) => name.toLowerCase().includes(text.toLowerCase()));
  const query = useProfile(subject, names.slice(count - AT_A_TIME, count));
  return (
    <div className="scroll profile" tabIndex={0} role="group" aria-label="Profile of every row">
      {columns.length > AT_A_TIME && (
        <div className="row" style={{ marginBottom: 10 }}>
          <TextInput
            label="Find a column"
            placeholder="Find a column"
            value={text}
            onChange={(next) => {
              setText(next);
              setCount(AT_A_TIME);
            }}
          />
          <Button disabled={count === AT_A_TIME} onClick={() => setCount(count - AT_A_TIME)}>
            Previous columns
          </Button>
          <Button disabled={count >= names.length} onClick={() => setCount(count + AT_A_TIME)}>
            Next columns
          </Button>
        </div>
      )}
      <Loaded query={query}>
        {(profile) => (
          <ul>
            {profile.columns.map((column) => (
              <li key={column.name} className="stack">
                <div className="row">
                  <strong className="clip">{column.name}</strong>
                  <span className="type grow">{typeMark(column.dtype)}</span>
                  <ProfileBadge profile={column} />
                </div>
                {column.shape === "top" ? (
                  <TopValues bins={column.bins} />
                ) : (
                  <Histogram bins={column.bins} />
                )}
                <Figures profile={column} />
              </li>
            ))}
          </ul>
        )}
      </Loaded>
    </div>
  );
}
