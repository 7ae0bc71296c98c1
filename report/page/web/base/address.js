// Keeps the view in the URL's fragment, such as #stacks&measure=peak&tag=images, so that reload, Back
// and a shared link work. A fragment needs no server, so they also work for a local file.
import { byId, fill } from "./dom.js";

/** @type {Map<string, Setting>} */
const settings = new Map();
/** The settings as the current history entry has them. It is undefined while they are being restored.
 * @type {string | undefined} */
let saved;
let section = "";
/** Whether the current history entry was made by typing. */
let typed = false;

/** Settings are restored in the order that they were added. @param {string} key @param {Setting} setting */
export function keepInAddress(key, setting) {
    settings.set(key, setting);
}

/** The index that the text spells, if it is below the count. @param {string} text @param {number} count */
export function parseIndex(text, count) {
    return /^\d+$/.test(text) && Number(text) < count ? Number(text) : undefined;
}

function encodeSettings() {
    const pairs = [...settings].map(([key, setting]) => [key, setting.save()]);
    return String(new URLSearchParams(pairs.filter(([, text]) => text)));
}

/** @param {string} changedSection @param {boolean} typing */
function writeAddress(changedSection, typing) {
    saved = encodeSettings();
    section = changedSection;
    const fragment = `#${[section, saved].filter(Boolean).join("&")}`;
    if (fragment !== location.hash) history[typing && typed ? "replaceState" : "pushState"](null, "", fragment);
    typed = typing;
}

/**
 * Call when a setting may have changed. All the changes of one event make one history entry, and so
 * does a run of keystrokes.
 * @param {Element} origin a link will open at this element's section
 * @param {boolean} [typing]
 */
export function updateAddress(origin, typing = false) {
    if (saved === undefined) return;
    queueMicrotask(() => saved !== encodeSettings() && writeAddress(origin.closest("section")?.id ?? section, typing));
}

/** @param {HTMLElement} target */
function reveal(target) {
    if (!target.hasAttribute("tabindex")) target.tabIndex = -1;
    target.focus({ preventScroll: true });
    // The flame graph may be about to be drawn at another height, which moves the sections below it.
    queueMicrotask(() => (target.closest("section") ?? target).scrollIntoView());
}

/** Scrolls to an element's section and gives the element the keyboard focus. @param {HTMLElement} target */
export function jumpTo(target) {
    // The history entry comes first, so that Back returns to the present scroll position.
    writeAddress(target.closest("section")?.id ?? "", false);
    reveal(target);
}

function restoreSettings() {
    const given = new URLSearchParams(location.hash.slice(1));
    section = [...document.querySelectorAll("section")].find(({ id }) => given.get(id) === "")?.id ?? "";
    saved = undefined;
    typed = false;
    const ignored = [...given.keys()].filter((key) => key !== section && !settings.has(key));
    for (const [key, setting] of settings) {
        const text = given.get(key) ?? "";
        if (text === setting.save() || setting.restore(text)) continue;
        setting.restore("");
        ignored.push(key);
    }
    saved = encodeSettings();
    fill(byId("address-warning"), ignored.length > 0 &&
        `This page has nothing that matches the link's ${ignored.map((key) => `${key}=${given.get(key)}`).join(", ")}, so that is ignored.`);
}

/** Call once, when every setting has been added. */
export function followAddress() {
    restoreSettings();
    // After a reload or Back, the browser restores the scroll position itself.
    const [arrival] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
    if (section && arrival?.type === "navigate") reveal(byId(section));
    addEventListener("popstate", restoreSettings);
    // Left to the browser, a link to a section would replace the whole fragment and lose the settings.
    document.addEventListener("click", (event) => {
        const link = /** @type {Element} */ (event.target).closest("a");
        if (!link?.hash || event.ctrlKey || event.metaKey || event.shiftKey) return;
        event.preventDefault();
        jumpTo(byId(link.hash.slice(1)));
    });
}
