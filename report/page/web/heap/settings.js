// How the reader's choice of measure, snapshots, filters and direction is spelled in the URL.
import { keepInAddress, updateAddress } from "../base/address.js";
import { byId } from "../base/dom.js";
import { DIRECTIONS, MEASURES } from "./view.js";

/** @param {HeapView} view */
export function keepChoiceInAddress(view) {
    const { tags, threads, sites } = view.heap;
    const initial = { ...view.choice };
    /** @param {keyof Choice} key @param {[value: string | number, text: string][]} spellings */
    const keep = (key, spellings) => keepInAddress(key, {
        save: () => (view.choice[key] === initial[key] ? "" : spellings.find(([value]) => value === view.choice[key])?.[1] ?? ""),
        restore: (text) => {
            const value = text ? spellings.find(([, spelled]) => spelled === text)?.[0] : initial[key];
            if (value !== undefined) view.choose({ [key]: value });
            return value !== undefined;
        },
    });
    keep("measure", Object.keys(MEASURES).map((measure) => [measure, measure]));
    for (const key of /** @type {const} */ (["at", "from", "to"])) keep(key, view.snapshots.map(({ seq }, index) => [index, String(seq)]));
    keep("tag", [...tags.entries()]);
    keep("thread", threads.map((_, index) => [index, String(index)]));
    keep("site", sites.map((_, index) => [index, String(index)]));
    keep("direction", Object.keys(DIRECTIONS).map((direction) => [direction, direction]));
    view.listeners.push(() => updateAddress(byId("stacks")));
}
