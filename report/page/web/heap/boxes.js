// Picks the part of the call tree that is worth drawing, so that drawing costs the same for any
// number of stacks. Zooming picks again, and so reaches all of it.
import { formatCount, formatCounted, printable } from "../base/format.js";

const NARROWEST_PIXELS = 3;
const MOST_BOXES = 1500;
const DEEPEST = 256;
const CALLERS_SHOWN = 3;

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

/** @param {HeapData} heap @param {number} branch */
export function branchName(heap, branch) {
    return branch ? heap.functions[heap.branches.function[branch]].function : "all";
}

/** The boxes from the root to the zoomed branch, each the full width; returns the last.
 * @param {HeapData} heap @param {number} zoomed @param {number} value */
function addCallers(heap, zoomed, value) {
    const path = [];
    for (let branch = zoomed; branch; branch = heap.branches.parent[branch]) path.push(branch);
    path.reverse();
    let box = addBox(undefined, zoomed ? "caller" : "call", 0, "all", value);
    const skipped = path.length - 1 - CALLERS_SHOWN;
    if (skipped > 1) {
        box = addBox(box, "caller", path[skipped - 1], `… ${formatCounted(skipped, "caller")}`, value);
        path.splice(0, skipped);
    }
    for (const branch of path)
        box = addBox(box, branch === zoomed ? "call" : "caller", branch, branchName(heap, branch), value);
    return box;
}

/**
 * @param {HeapData} heap
 * @param {Weights} weights
 * @param {number} zoomed
 * @param {number} narrowest the least width that gets a box
 * @returns {FlameBox[] | undefined} every box, the root first; or nothing if they are too many
 */
function tryBoxes(heap, weights, zoomed, narrowest) {
    const boxes = [addCallers(heap, zoomed, weights.width[zoomed])];
    for (const box of boxes) {
        if (box.role === "rest") continue;
        const children = weights.children(box.branch);
        const wide = box.depth < DEEPEST ? children.filter((child) => weights.width[child] >= narrowest) : [];
        for (const child of wide) boxes.push(addBox(box, "call", child, branchName(heap, child), weights.width[child]));

        const members = children.slice(wide.length);
        const rest = members.reduce((sum, child) => sum + weights.width[child], 0);
        if (rest >= narrowest)
            boxes.push(Object.assign(addBox(box, "rest", members[0], `${formatCount(members.length)} more`, rest), { members }));
        if (boxes.length > MOST_BOXES) return undefined;
    }
    for (let caller = boxes[0].parent; caller; caller = caller.parent) boxes.unshift(caller);
    return boxes;
}

/** @param {HeapData} heap @param {Weights} weights @param {number} zoomed @param {number} pixels */
export function chooseBoxes(heap, weights, zoomed, pixels) {
    for (let narrowest = NARROWEST_PIXELS; ; narrowest *= 1.5) {
        const boxes = tryBoxes(heap, weights, zoomed, (weights.width[zoomed] * narrowest) / Math.max(pixels, 1));
        if (boxes) return boxes;
    }
}
