// The controls above the flame graph: the measure, its snapshots, and the filters.
import { add, button, byId, element, fill, named } from "../base/dom.js";
import { snapshotName, threadName } from "../base/format.js";
import { ANY, MEASURES } from "./view.js";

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

/** @param {HeapView} view @param {Measure} measure */
function measureButton(view, measure) {
    const { title, help } = MEASURES[measure];
    const made = button({ title: help }, () => view.choose({ measure }), title);
    view.follow(() => made.setAttribute("aria-pressed", String(view.choice.measure === measure)));
    return made;
}

/** @param {HeapView} view */
function siteChip(view) {
    const chip = button({ class: "chip", id: "site-chip", title: "Show every site" }, () => {
        view.choose({ site: ANY });
        byId("flame").focus();
    });
    view.follow(() => {
        chip.hidden = view.choice.site === ANY;
        if (!chip.hidden) fill(chip, "✕ Site ", named(view.heap.sites[view.choice.site].function));
    });
    return chip;
}

/** @param {HeapView} view */
export function showControls(view) {
    const snapshots = [...view.snapshots.map(snapshotName).entries()];
    const measures = /** @type {Measure[]} */ (Object.keys(MEASURES));
    add(byId("controls"),
        element("div", { class: "choices", role: "group", "aria-label": "Measure" },
            measures.map((measure) => measureButton(view, measure))),
        picker(view, "at", "at", snapshots, "live"),
        picker(view, "from", "from", snapshots, "growth"),
        picker(view, "to", "to", snapshots, "growth"));
    add(byId("filters"),
        picker(view, "tag", "Tag", filterOptions(view.heap.tags)),
        picker(view, "thread", "Thread", filterOptions(view.heap.threads.map(threadName))),
        siteChip(view));
}
