/** The query tabs. They are drafts, which only this browser keeps. */
import { toast } from "sonner";
import { create } from "zustand";
import type { Api } from "../api/client";

export type Saved = Api["SavedQuery"];

export interface Tab {
  id: string;
  name: string;
  query: string;
  /** The virtual table that it is linked to, as it was when the tab last agreed with it. */
  saved?: Saved;
}

const TABS = "sql-tabs";
const ACTIVE = "sql-tab";

function fresh(tabs: Tab[], values: Partial<Tab> = {}): Tab {
  const numbers = tabs.map(({ name }) => Number(/^Query (\d+)$/.exec(name)?.[1] ?? 0));
  const id = Math.random().toString(36).slice(2);
  return { id, name: `Query ${Math.max(0, ...numbers) + 1}`, query: "", ...values };
}

function kept(): Tab[] {
  try {
    const tabs = (JSON.parse(localStorage.getItem(TABS) ?? "[]") as Tab[]).filter((tab) =>
      [tab.id, tab.name, tab.query].every((text) => typeof text === "string"),
    );
    if (tabs.length) return tabs;
  } catch {
    // What cannot be read is no tab.
  }
  return [fresh([])];
}

export const useTabs = create(() => ({ tabs: kept(), active: localStorage.getItem(ACTIVE) }));

// Otherwise the next key typed here would write over the drafts of another window.
addEventListener("storage", ({ key }) => key === TABS && useTabs.setState({ tabs: kept() }));

export const useActiveTab = () =>
  useTabs(({ tabs, active }) => tabs.find(({ id }) => id === active) ?? tabs[0]!);

const all = () => useTabs.getState().tabs;

function keep(tabs: Tab[], active = useTabs.getState().active) {
  useTabs.setState({ tabs, active });
  try {
    localStorage.setItem(TABS, JSON.stringify(tabs));
    localStorage.setItem(ACTIVE, active ?? "");
  } catch {
    toast.error("This browser has no room for your drafts. Save or copy them before you leave.", {
      id: TABS,
    });
  }
}

export const showTab = (id: string) => keep(all(), id);

export const changeTab = (id: string, values: Partial<Tab>) =>
  keep(all().map((tab) => (tab.id === id ? { ...tab, ...values } : tab)));

export function addTab(values?: Partial<Tab>) {
  const tab = fresh(all(), values);
  const isBlank = ({ name, query, saved }: Tab) => name === "Query 1" && !query && !saved;
  keep([...all().filter((other) => !(values && isBlank(other))), tab], tab.id);
}

export function removeTab(id: string) {
  const at = all().findIndex((tab) => tab.id === id);
  const others = all().filter((tab) => tab.id !== id);
  const tabs = others.length ? others : [fresh([])];
  const { active } = useTabs.getState();
  keep(tabs, active === id ? (tabs[at] ?? tabs.at(-1)!).id : active);
}

/** Shows the first tab that passes the test, or else a new one. */
export function openTab(test: (tab: Tab) => boolean, values: Partial<Tab>) {
  const found = all().find(test);
  if (found) showTab(found.id);
  else addTab(values);
}

/** Takes over what the catalog has now, but never over unsaved edits. */
export function follow(id: string, now: Saved) {
  const tab = all().find((tab) => tab.id === id);
  if (tab?.saved?.id !== now.id) return;
  const agrees = tab.query === tab.saved.query || tab.query === now.query;
  changeTab(
    id,
    agrees ? { query: now.query, saved: now } : { saved: { ...tab.saved, name: now.name } },
  );
}
