import js from "@eslint/js";
import hooks from "eslint-plugin-react-hooks";
import { defineConfig } from "eslint/config";
import ts from "typescript-eslint";

export default defineConfig(
  { ignores: ["src/api/schema.d.ts", "test-results"] },
  js.configs.recommended,
  ts.configs.recommended,
  { files: ["src/**"], ...hooks.configs.flat.recommended },
);
