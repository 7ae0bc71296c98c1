// The controls above the flame graph: the measure, its snapshots, the direction and the filters.
import { add, button, byId, element, fill, placeLabel } from "../base/dom.js";
import { snapshotName, threadName } from "../base/format.js";
import { ANY, DIRECTIONS, MEASURES } from "./view.js";

/**
 * @param {HeapView} view
 * @param {"at" | "from" | "to" | "tag" | "thread"} key
 * @param {string} label
 * @param {[number, string][]} options
 * @param {Measure} [onlyFor]
 */
function picker(view, key, label, options, onlyFor) {
    const select = element("select", { id: `pick-${key}` },
        options.map(([value, text]) => element("option", { value }, text)));
    select.addEventListener("change", () => view.choose({ [key]: Number(select.value) }));
    const whole = element("label", {}, label, select);
    view.follow(() => {
        select.value = String(view.choice[key]);
        whole.hidden = onlyFor !== undefined && onlyFor !== view.choice.measure;
    });
    return whole;
}

/** @param {string[]} names @returns {[number, string][]} */
function filterOptions(names) {
    return [[ANY, "all"], ...[...names.entries()].sort((a, b) => a[1].localeCompare(b[1]))];
}

/** Buttons of which one is pressed.
 * @param {HeapView} view @param {"measure" | "direction"} key @param {Record<string, {title: string, help: string}>} options */
function buttonGroup(view, key, options) {
    return element("div", { class: "choices", role: "group", "aria-label": key }, Object.entries(options).map(([value, { title, help }]) => {
        const made = button({ title: help }, () => view.choose({ [key]: value }), title);
        view.follow(() => made.setAttribute("aria-pressed", String(view.choice[key] === value)));
        return made;
    }));
}

/** @param {HeapView} view */
function siteChip(view) {
    const chip = button({ class: "chip", id: "site-chip", title: "Show every site" }, () => {
        view.choose({ site: ANY });
        byId("flame").focus();
    });
    view.follow(() => {
        chip.hidden = view.choice.site === ANY;
        if (!chip.hidden) fill(chip, "✕ Site ", placeLabel(view.heap.sites[view.choice.site]));
    });
    return chip;
}

/** @param {HeapView} view */
export function showControls(view) {
    const snapshots = [...view.snapshots.map(snapshotName).entries()];
    view.follow(() => fill(byId("flame-direction"), DIRECTIONS[view.choice.direction].help));
    add(byId("controls"),
        buttonGroup(view, "direction", DIRECTIONS),
        buttonGroup(view, "measure", MEASURES),
        picker(view, "at", "at", snapshots, "live"),
        picker(view, "from", "from", snapshots, "growth"),
        picker(view, "to", "to", snapshots, "growth"));
    add(byId("filters"),
        picker(view, "tag", "Tag", filterOptions(view.heap.tags)),
        picker(view, "thread", "Thread", filterOptions(view.heap.threads.map(threadName))),
        siteChip(view));
}
