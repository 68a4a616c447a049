import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

export default defineConfig(
  { ignores: ["**/target", "client/js/dist", "client/js/wasm", "archive/web/site/lib"] },
  js.configs.recommended,
  {
    files: ["client/js/src/**"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
  {
    files: ["archive/web/site/**"],
    languageOptions: { globals: globals.browser },
    rules: {
      "no-restricted-properties": ["error", ...markup.map((property) => ({ property, message: "Chain text stays text." }))],
    },
  },
  { files: ["**/*.js"], ignores: ["archive/web/site/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  // What `loadPackage` and the tests leave in their pages.
  { files: ["client/js/{test,bench}/**"], languageOptions: { globals: { tamandua: "readonly", client: "readonly", keyOf: "readonly", refusal: "readonly" } } },
);
