// Runs every *.test.mjs of this folder in one process, so that they share one browser.
import { readdirSync } from "node:fs";

import { closeBrowserWhenDone } from "./support.mjs";

const files = readdirSync(new URL(".", import.meta.url)).filter((name) => name.endsWith(".test.mjs"));
await Promise.all(files.map((name) => import(`./${name}`)));
await closeBrowserWhenDone();
