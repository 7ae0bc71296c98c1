// The chosen tree, with each branch's figure in the chosen measure. A parent comes before its children
// in the arrays, so one pass forward or backward does the work of a recursive walk.

export const NO_TAG = -1;
export const MIXED_TAGS = -2;

/** @param {number} known @param {number} tag */
function joinTags(known, tag) {
    return known === NO_TAG || known === tag ? tag : MIXED_TAGS;
}

export class Weights {
    /** @param {HeapView} view */
    constructor(view) {
        const { heap: { shares }, tree: branches } = view;
        const values = view.values[view.choice.measure];
        const count = branches.parent.length;
        this.branches = branches;
        /** The sum of the shares that end at each branch. Only growth can be negative. */
        this.own = new Float64Array(count);
        /** The sum of the shares that pass through each branch. */
        this.net = new Float64Array(count);
        /** The sum of those shares' absolute values, so that a gain and a loss don't cancel. */
        this.width = new Float64Array(count);
        this.tag = new Int32Array(count).fill(NO_TAG);
        this.firstChild = new Uint32Array(count);
        this.nextSibling = new Uint32Array(count);

        for (const share of view.passing()) {
            if (!values[share]) continue;
            const branch = branches.leaves[share];
            this.width[branch] += Math.abs(values[share]);
            this.own[branch] += values[share];
            this.tag[branch] = joinTags(this.tag[branch], shares.tag[share]);
        }
        for (let branch = count - 1; branch >= 0; branch--) {
            this.net[branch] += this.own[branch];
            if (branch === 0 || !this.width[branch]) continue;
            const parent = branches.parent[branch];
            this.net[parent] += this.net[branch];
            this.width[parent] += this.width[branch];
            this.tag[parent] = joinTags(this.tag[parent], this.tag[branch]);
            this.nextSibling[branch] = this.firstChild[parent];
            this.firstChild[parent] = branch;
        }
    }

    /** A branch's children that have any width, the widest first. @param {number} branch */
    children(branch) {
        const children = [];
        for (let child = this.firstChild[branch]; child; child = this.nextSibling[child]) children.push(child);
        return children.sort((a, b) => this.width[b] - this.width[a]);
    }

    /**
     * Finds functions, drawn or not. A stack with several matches counts once.
     * @param {boolean[]} wanted whether each function matches
     * @returns {Matches}
     */
    search(wanted) {
        const { parent, function: functions } = this.branches;
        const within = new Uint8Array(parent.length);
        const above = new Uint8Array(parent.length);
        const outermost = [];
        let net = 0;
        let width = 0;
        for (let branch = 1; branch < parent.length; branch++) {
            within[branch] = within[parent[branch]];
            if (within[branch] || !this.width[branch] || !wanted[functions[branch]]) continue;
            within[branch] = 1;
            outermost.push(branch);
            net += this.net[branch];
            width += this.width[branch];
        }
        for (let branch = parent.length - 1; branch > 0; branch--)
            if (this.width[branch] && (above[branch] || wanted[functions[branch]]))
                above[branch] = above[parent[branch]] = 1;
        outermost.sort((a, b) => this.width[b] - this.width[a]);
        return { wanted, leadsToMatch: above, outermost, net, width };
    }
}
