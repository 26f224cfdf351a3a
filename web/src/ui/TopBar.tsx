import { Command, History, SunMoon, Workflow } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { ask } from "./ask";
import { IconButton } from "./controls";
import { Dialog } from "./Dialog";
import logo from "./logo.svg";
import type { Action } from "./Menu";
import { Search } from "./Search";
import { useShortcuts } from "./shortcuts";

const root = document.documentElement;
root.dataset.theme = localStorage.getItem("theme") ?? "";

function switchTheme() {
  const now =
    root.dataset.theme || (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  localStorage.setItem("theme", (root.dataset.theme = now === "dark" ? "light" : "dark"));
}

async function chooseCommand(commands: Action[]) {
  const chosen = await ask<Action>((done) => (
    <Dialog bare title="Commands" width={520} onClose={() => done()}>
      <Search
        label="Type a command"
        items={commands.map((command, at) => ({
          id: String(at),
          label: command.label,
          before: command.icon && <command.icon className="muted" />,
          after: <kbd>{command.keys}</kbd>,
          pick: () => done(command),
        }))}
      />
    </Dialog>
  ));
  // After the dialog has let go of the focus.
  setTimeout(() => chosen?.run?.());
}

interface Props {
  title: string;
  /** What Ctrl+K lists on this page; their keys work too. */
  commands?: Action[];
  middle?: ReactNode;
  children?: ReactNode;
}

export function TopBar({ title, commands = [], middle, children }: Props) {
  const [path, go] = useLocation();
  const everywhere = [
    { label: "Go to flows", icon: Workflow, run: () => go("/") },
    { label: "Go to runs", icon: History, run: () => go("/runs") },
    { label: "Switch between light and dark", icon: SunMoon, run: switchTheme },
  ];
  const open = () => chooseCommand([...commands, ...everywhere]);
  useShortcuts([...commands, { label: "Commands", keys: "Ctrl+K", run: open }]);
  const onRuns = path.startsWith("/runs");
  return (
    <header className="topbar">
      <title>{`${title} · Headrace`}</title>
      <nav className="row" aria-label="Main">
        <Link href="/" className="brand row">
          <img src={logo} alt="" width={22} height={22} />
          Headrace
        </Link>
        <Link href="/" aria-current={!onRuns || undefined}>
          Flows
        </Link>
        <Link href="/runs" aria-current={onRuns || undefined}>
          Runs
        </Link>
      </nav>
      <div className="row">{middle}</div>
      <div className="row end">
        <IconButton icon={Command} label="Commands (Ctrl+K)" onClick={open} />
        <IconButton icon={SunMoon} label="Switch between light and dark" onClick={switchTheme} />
        {children}
      </div>
    </header>
  );
}
