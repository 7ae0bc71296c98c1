import { createRequire } from "node:module";

const require = createRequire(new URL("../../../build/page/tools/", import.meta.url));
const globals = require("globals");

const MARKUP = "Names must stay text: build nodes with base/dom.js.";

export default [
    { ignores: ["build/", "report/page/libraries/"] },
    require("@eslint/js").configs.recommended,
    { rules: { eqeqeq: "error", "no-eval": "error", "no-new-func": "error", "no-shadow": "error", "no-var": "error", "prefer-const": "error" } },
    { files: ["**/*.mjs"], languageOptions: { globals: globals.node } },
    // Tests pass functions to the browser.
    { files: ["tests/page/**", "tools/bench/**"], languageOptions: { globals: globals.browser } },
    {
        files: ["report/page/web/**/*.js"],
        languageOptions: { globals: { ...globals.browser, d3: "readonly", flamegraph: "readonly", uPlot: "readonly" } },
        rules: {
            "no-restricted-properties": ["error",
                ...["innerHTML", "outerHTML", "insertAdjacentHTML", "html", "write"].map((property) => ({ property, message: MARKUP }))],
        },
    },
];
