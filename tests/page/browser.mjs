// Starts the Chromium that is on the PATH, or that CHROMIUM names, with no network of its own.
import { accessSync, constants } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";

const require = createRequire(new URL("../../build/page/tools/", import.meta.url));

/** @returns {string | undefined} */
export function findChromium() {
    const folders = (process.env.PATH ?? "").split(delimiter);
    const named = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) => folders.map((folder) => join(folder, name)));
    return process.env.CHROMIUM || named.find((path) => {
        try {
            accessSync(path, constants.X_OK);
            return true;
        } catch {
            return false;
        }
    });
}

export function launchChromium() {
    return require("playwright-core").chromium.launch({
        executablePath: findChromium(),
        args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"],
    });
}
