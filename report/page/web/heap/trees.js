// The two trees that the flame graph can draw: from main down to the allocator, or from each site out
// to its callers. A node of either is a branch. Branch 0 is the root, and a parent comes before its children.

/** @param {HeapData} heap @returns {CallTree} */
export function topDownTree({ branches, shares }) {
    return { ...branches, leaves: shares.branch };
}

/** For each share, the top-down branch of its site's function. The allocator's wrappers are below that branch.
 * @param {HeapData} heap */
function siteBranches({ branches, shares, sites, functions }) {
    return shares.branch.map((leaf, share) => {
        const site = sites[shares.site[share]];
        for (let branch = leaf; branch; branch = branches.parent[branch]) {
            const place = functions[branches.function[branch]];
            if (place.function === site.function && place.module === site.module) return branch;
        }
        return leaf;
    });
}

/** Stacks share a branch for as long as they have the same functions, counted from the site outward.
 * @param {HeapData} heap @returns {CallTree} */
export function callersTree(heap) {
    const { branches, functions } = heap;
    /** Each share's next frame to add, as a top-down branch. */
    const frames = siteBranches(heap);
    const tree = { parent: [0], function: [0], leaves: frames.map(() => 0) };
    // One level is built at a time, so that the map never has more entries than there are shares.
    for (let open = [...frames.keys()]; (open = open.filter((share) => frames[share])).length;) {
        /** @type {Map<number, number>} */
        const level = new Map();
        for (const share of open) {
            const caller = branches.function[frames[share]];
            const key = tree.leaves[share] * functions.length + caller;
            let branch = level.get(key);
            if (branch === undefined) {
                branch = tree.parent.length;
                level.set(key, branch);
                tree.parent.push(tree.leaves[share]);
                tree.function.push(caller);
            }
            tree.leaves[share] = branch;
            frames[share] = branches.parent[frames[share]];
        }
    }
    return tree;
}
