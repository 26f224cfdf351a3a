/** How names, types and values are spelled in settings. */
import type { Choices } from "../../ui/controls";

export const TYPE_CHOICES: Choices = [
  ["string", "Text"],
  ["int", "Whole number"],
  ["decimal(18,2)", "Decimal, 2 places"],
  ["decimal(18,4)", "Decimal, 4 places"],
  ["float", "Number"],
  ["date", "Date"],
  ["datetime", "Date and time"],
  ["time", "Time"],
  ["duration", "Duration"],
  ["bool", "True or false"],
];

export const bracketed = (name: string) => `[${name.replaceAll("]", "]]")}]`;

const KEYWORDS =
  /^(and|or|not|in|is|null|true|false|like|between|case|when|then|else|end|as|date|datetime|timestamp|time|cast|try_cast)$/i;

export const inFormula = (name: string) =>
  /^[A-Za-z_]\w*$/.test(name) && !KEYWORDS.test(name) ? name : bracketed(name);

/** A number if that loses nothing of what was typed, else the text; nothing for an empty box. */
export function typedValue(text: string): unknown {
  if (text === "") return undefined;
  return /^-?[\d.]+$/.test(text) &&
    String(Number(text)) === text &&
    Math.abs(Number(text)) <= Number.MAX_SAFE_INTEGER
    ? Number(text)
    : text;
}

/** Text as a setting, in which `${` would start a parameter; and the way back. */
export const literally = (text: string) => text.replaceAll("${", () => "$${");
export const asWritten = (setting: string) => setting.replaceAll("$${", () => "${");
