// Picks the branches that are wide enough to draw, so that drawing takes the same time for any number
// of stacks. Each zoom picks again, so every branch can be reached.
import { formatCount, formatCounted, printable } from "../base/format.js";

const NARROWEST_PIXELS = 3;
const MOST_BOXES = 1500;
const DEEPEST = 256;
const ANCESTORS_SHOWN = 5;

/**
 * @param {FlameBox | undefined} parent
 * @param {FlameBox["role"]} role
 * @param {number} branch
 * @param {string} name
 * @param {number} value
 * @returns {FlameBox}
 */
function addBox(parent, role, branch, name, value) {
    const depth = parent ? parent.depth + 1 : 0;
    /** @type {FlameBox} */
    const box = { role, branch, name: printable(name) || " ", value, parent, depth, children: [], members: [] };
    parent?.children.push(box);
    return box;
}

/** @param {HeapView} view @param {number} branch @returns {Place} */
export function branchPlace({ heap, tree }, branch) {
    return branch ? heap.functions[tree.function[branch]] : { function: "all" };
}

/** The boxes from the root to the zoomed branch, each the full width. Returns the zoomed branch's box.
 * @param {HeapView} view @param {Zoom} zoom @param {number} value */
function addAncestors(view, { zoomed, unfolded }, value) {
    const path = [];
    for (let branch = zoomed; branch; branch = view.tree.parent[branch]) path.push(branch);
    path.reverse();
    let box = addBox(undefined, zoomed ? "ancestor" : "call", 0, "all", value);
    const skipped = path.length - 1 - ANCESTORS_SHOWN;
    if (skipped > 1 && !unfolded) {
        box = addBox(box, "fold", path[skipped - 1], `… show ${formatCounted(skipped, "more call")}`, value);
        path.splice(0, skipped);
    }
    for (const branch of path)
        box = addBox(box, branch === zoomed ? "call" : "ancestor", branch, branchPlace(view, branch).function, value);
    return box;
}

/**
 * @param {HeapView} view
 * @param {Weights} weights
 * @param {Zoom} zoom
 * @param {number} narrowest the least width that gets a box
 * @returns {FlameBox[] | undefined} every box, the root first; or nothing if they are too many
 */
function tryBoxes(view, weights, zoom, narrowest) {
    const boxes = [addAncestors(view, zoom, weights.width[zoom.zoomed])];
    for (const box of boxes) {
        if (box.role === "rest") continue;
        const children = weights.children(box.branch);
        const wide = box.depth - boxes[0].depth < DEEPEST ? children.filter((child) => weights.width[child] >= narrowest) : [];
        for (const child of wide) boxes.push(addBox(box, "call", child, branchPlace(view, child).function, weights.width[child]));

        const members = children.slice(wide.length);
        const rest = members.reduce((sum, child) => sum + weights.width[child], 0);
        if (rest >= narrowest)
            boxes.push(Object.assign(addBox(box, "rest", members[0], `${formatCount(members.length)} more`, rest), { members }));
        if (boxes.length > MOST_BOXES) return undefined;
    }
    for (let above = boxes[0].parent; above; above = above.parent) boxes.unshift(above);
    return boxes;
}

/** @param {HeapView} view @param {Weights} weights @param {Zoom} zoom @param {number} pixels */
export function chooseBoxes(view, weights, zoom, pixels) {
    for (let narrowest = NARROWEST_PIXELS; ; narrowest *= 1.5) {
        const boxes = tryBoxes(view, weights, zoom, (weights.width[zoom.zoomed] * narrowest) / Math.max(pixels, 1));
        if (boxes) return boxes;
    }
}
