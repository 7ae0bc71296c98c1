// The sentences around the flame graph: its total, and the figures of the box that is pointed at.
import { element, named, note, swatch } from "../base/dom.js";
import { formatChange, formatCounted, formatPercent, snapshotName, whereabouts } from "../base/format.js";
import { branchPlace } from "./boxes.js";
import { MEASURES } from "./view.js";

/** @param {number} gained @param {number} lost a positive number */
export function gainAndLoss(gained, lost) {
    return ["(", element("span", { class: "grew" }, formatChange(gained)), ", ", element("span", { class: "shrank" }, formatChange(-lost)), ")"];
}

/** A figure in the chosen measure. @param {HeapView} view @param {number} net @param {number} width @returns {Content} */
export function amount({ choice: { measure }, about }, net, width) {
    const figure = [about, element("b", {}, MEASURES[measure].format(net))];
    if (measure !== "growth" || Math.abs(net) === width) return figure;
    return [figure, " net ", gainAndLoss((width + net) / 2, (width - net) / 2)];
}

/** @param {HeapView} view @param {Weights} weights */
export function totalCaption(view, { net, width }) {
    const { snapshots, described, choice: { measure, at, from, to } } = view;
    const until = `up to ${snapshotName(snapshots[described])}`;
    const words = {
        live: `${view.held} at ${snapshotName(snapshots[at])}`,
        peak: `held at ${view.several ? "each process's own" : "the heap's"} peak${view.peakSpan}`,
        allocs: `allocations ${until}`,
        allocated: `allocated ${until}`,
        temporary: `temporary allocations ${until}`,
        growth: `from ${snapshotName(snapshots[from])} to ${snapshotName(snapshots[to])}`,
    };
    const key = !width[0] ? "Nothing to draw: try another measure, snapshot or filter."
        : measure === "growth" ? "A box's red part is what it gained, and its blue part what it lost."
            : "A function has its tag's colour, or grey for several tags.";
    return [amount(view, net[0], width[0]), ` ${words[measure]}. `, note(key)];
}

/** The function's name is always whole here.
 * @param {HeapView} view @param {Weights} weights @param {TagColour} tagColour @param {FlameBox} box @returns {Content} */
export function boxCaption(view, { net, width, own, tag }, tagColour, { role, branch, members, value }) {
    if (role === "fold") return "The calls that lead here are folded. Click or press Enter to show them all.";
    if (role === "rest") {
        return [`${formatCounted(members.length, "function")} too small or deep to draw here: `,
            amount(view, members.reduce((sum, member) => sum + net[member], 0), value), ". Zoom in for the largest, or search."];
    }
    const place = branchPlace(view, branch);
    const callee = view.choice.direction === "callers" ? view.tree.parent[branch] : 0;
    const tagName = view.heap.tags[tag[branch]];
    return [element("bdi", { class: "name" }, place.function), " ", note(place.file && `${whereabouts(place)} in `, place.module),
        element("br"), amount(view, net[branch], width[branch]), `, ${formatPercent(width[branch], width[0])} of all`,
        callee > 0 && [`; ${formatPercent(width[branch], width[callee])} of `, named(branchPlace(view, callee).function)],
        view.choice.direction === "down" && own[branch] !== 0 && `; ${MEASURES[view.choice.measure].format(own[branch])} in the function itself`,
        tagName !== undefined && ["; tag ", swatch(tagColour(tagName)), named(tagName)]];
}
