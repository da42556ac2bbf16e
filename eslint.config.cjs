// The packages are in build/eslint, and `./build.sh lint` puts that folder on NODE_PATH.
const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  js.configs.recommended,
  {
    rules: { eqeqeq: "error", "no-eval": "error", "no-implied-eval": "error", "no-var": "error", "prefer-const": "error" },
  },
  { ignores: ["web/**"], languageOptions: { globals: globals.node } },
  {
    // The scripts of a page are joined into one, so each uses names that another declares. The
    // browser suite checks those names with TypeScript, which sees a whole page at once.
    files: ["web/**/*.js"],
    languageOptions: { sourceType: "script", globals: globals.browser },
    rules: { "no-undef": "off", "no-unused-vars": ["error", { vars: "local" }] },
  },
];
