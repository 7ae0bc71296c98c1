// What the reader has chosen to look at, and the heap's figures under that choice.
import { formatBytes, formatChange, formatCount, snapshotName } from "../base/format.js";
import { callersTree, topDownTree } from "./trees.js";

export const ANY = -1;

/** @type {Record<Measure, {title: string, format: (value: number) => string, help: string}>} */
export const MEASURES = {
    live: { title: "Live", format: formatBytes, help: "Bytes not yet freed at the snapshot" },
    peak: { title: "At peak", format: formatBytes, help: "Bytes held when the process's heap was largest" },
    allocs: { title: "Allocations", format: formatCount, help: "How many blocks were allocated" },
    allocated: { title: "Allocated", format: formatBytes, help: "Bytes allocated in all, freed or not" },
    temporary: { title: "Temporary", format: formatCount, help: "Allocations that their thread freed before its next one" },
    growth: { title: "Growth", format: formatChange, help: "The change in live bytes between two snapshots" },
};

/** @type {Record<Direction, {title: string, help: string}>} */
export const DIRECTIONS = {
    down: { title: "Top down", help: "Each function is above the functions that it calls." },
    callers: { title: "Callers", help: "The first row has the sites, and each function is above its callers." },
};

/** The default span for growth: from the first to the last snapshot that the user took, if there are
 * several, or else the whole run.
 * @param {Snapshot[]} snapshots @param {number} at */
function likelySpan(snapshots, at) {
    const last = ["exit", "exec", "end"].includes(snapshots[at].reason) ? at - 1 : at;
    return last >= 2 ? { from: 1, to: last } : { from: 0, to: at };
}

export class HeapView {
    /** @type {((changed: Partial<Choice>) => void)[]} */
    listeners = [];
    /** Each is built when it is first shown. @type {Partial<Record<Direction, CallTree>>} */
    trees = {};

    /** @param {PageData} data */
    constructor({ heap, report, extras }) {
        /** @type {HeapData} */
        this.heap = { ...heap.names, ...heap };
        this.snapshots = report.snapshots;
        /** The snapshot that the report describes, as an index into `snapshots`, like `at`, `from` and `to`. */
        this.described = report.snapshots.findIndex(({ seq }) => seq === report.seq);
        /** Goes before a figure, to say that it is an estimate from samples. */
        this.about = report.process.sample_bytes ? "about " : "";
        /** Goes after "peak". With `--at`, the heap may have been larger later in the run. */
        this.peakSpan = this.described < this.snapshots.length - 1 ? ` up to ${snapshotName(this.snapshots[this.described])}` : "";
        /** The page is of several processes together. */
        this.several = !!extras.run;
        /** What the measure `live` is called. Once several processes have all ended, it is what they left. */
        this.held = extras.run?.has_ended ? "left" : "live";
        if (extras.run?.has_ended) Object.assign(MEASURES.live, { title: "Left", help: "Bytes not freed at the snapshot, or when their process ended" });
        if (extras.run) MEASURES.peak.help = "Bytes held by the processes that ran at the peak, each at its own";
        /** @type {Choice} */
        this.choice = {
            measure: extras.at_peak ? "peak" : "live",
            direction: "down",
            at: this.described,
            ...likelySpan(this.snapshots, this.described),
            tag: ANY,
            thread: ANY,
            site: ANY,
        };
        this.values = this.measureShares();
    }

    get tree() {
        const { direction } = this.choice;
        return (this.trees[direction] ??= direction === "callers" ? callersTree(this.heap) : topDownTree(this.heap));
    }

    /** @param {Partial<Choice>} changed */
    choose(changed) {
        Object.assign(this.choice, changed);
        this.values = this.measureShares();
        for (const listener of this.listeners) listener(changed);
    }

    /** Filters by a tag, thread or site, or clears that filter if it is set. A site opens on its callers.
     * @param {Facet} facet @param {number} index */
    toggle(facet, index) {
        if (this.choice[facet] === index) this.choose({ [facet]: ANY });
        else this.choose(facet === "site" ? { site: index, direction: "callers" } : { [facet]: index });
    }

    /** Calls back now, and after each change. @param {(changed: Partial<Choice>) => void} listener */
    follow(listener) {
        this.listeners.push(listener);
        listener(this.choice);
    }

    /** Each share's change in live bytes between two snapshots. If `from` is -1, that is its live bytes at `to`.
     * @param {number} from @param {number} to */
    changeBetween(from, to) {
        const { share, bytes, ends } = this.heap.changes;
        const sums = new Float64Array(this.heap.shares.tag.length);
        const sign = from <= to ? 1 : -1;
        const end = ends[Math.max(from, to)];
        for (let i = ends[Math.min(from, to)] ?? 0; i < end; i++) sums[share[i]] += sign * bytes[i];
        return sums;
    }

    /** @returns {Record<Measure, ArrayLike<number>>} a figure for each share */
    measureShares() {
        const { shares } = this.heap;
        return {
            live: this.changeBetween(-1, this.choice.at),
            peak: shares.at_peak_bytes,
            allocs: shares.allocs,
            allocated: shares.alloc_bytes,
            temporary: shares.temporary,
            growth: this.changeBetween(this.choice.from, this.choice.to),
        };
    }

    /** The shares that pass the filters. @param {Facet} [ignored] */
    passing(ignored) {
        /** @type {Facet[]} */
        const facets = ["tag", "thread", "site"];
        let shares = Array.from(this.heap.shares.tag.keys());
        for (const facet of facets) {
            const wanted = this.choice[facet];
            const column = this.heap.shares[facet];
            if (facet !== ignored && wanted !== ANY) shares = shares.filter((share) => column[share] === wanted);
        }
        return shares;
    }

    /** A row of every measure for each tag, thread or site that has any figure. The other two facets' filters apply.
     * @param {Facet} facet */
    breakdown(facet) {
        const column = this.heap.shares[facet];
        const { live, peak, allocs, allocated, temporary, growth } = this.values;
        /** @type {Map<number, HeapRow>} */
        const rows = new Map();
        for (const share of this.passing(facet)) {
            const index = column[share];
            const row = rows.get(index) ?? { index, live: 0, peak: 0, allocs: 0, allocated: 0, temporary: 0, growth: 0, cancelled: 0 };
            rows.set(index, row);
            row.live += live[share];
            row.peak += peak[share];
            row.allocs += allocs[share];
            row.allocated += allocated[share];
            row.temporary += temporary[share];
            if (row.growth * growth[share] < 0) row.cancelled += Math.min(Math.abs(row.growth), Math.abs(growth[share]));
            row.growth += growth[share];
        }
        return [...rows.values()].filter((row) => row.allocs || row.live || row.peak || row.growth || row.cancelled);
    }
}
