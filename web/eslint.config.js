import js from "@eslint/js";
import hooks from "eslint-plugin-react-hooks";
import { defineConfig } from "eslint/config";
import ts from "typescript-eslint";

export default defineConfig(
  { ignores: ["src/api/schema.d.ts", "test-results"] },
  js.configs.recommended,
  ts.configs.recommended,
  // Playwright reads a fixture's needs from the pattern of its first argument.
  { rules: { "no-empty-pattern": ["error", { allowObjectPatternsAsParameters: true }] } },
  { files: ["src/**"], ...hooks.configs.flat.recommended },
);
