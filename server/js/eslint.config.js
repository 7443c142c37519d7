import js from "@eslint/js";
import globals from "globals";

const pageGlobals = {
  connect: "readonly",
  until: "readonly",
  observer: "readonly",
  back: "readonly",
  viewer: "readonly",
  first: "readonly",
  words: "readonly",
};

export default [
  js.configs.recommended,
  { languageOptions: { globals: globals.browser } },
  { files: ["test/**"], languageOptions: { globals: { ...globals.node, ...pageGlobals } } },
];
