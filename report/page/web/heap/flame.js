// The flame graph. d3-flame-graph draws the boxes; zooming and searching work on the whole tree.
import { byId, element, fill, named, note, onResize, swatch } from "../base/dom.js";
import { formatChange, formatCounted, formatPercent, snapshotName } from "../base/format.js";
import { branchName, chooseBoxes } from "./boxes.js";
import { MEASURES } from "./view.js";
import { Weights } from "./weights.js";

const BOX_HEIGHT = 20;

/** The library grows each new box from nothing, whatever duration it is given. This ends that at once.
 * @param {SVGGElement} group */
function settleBox(group) {
    const box = d3.select(group).datum().data;
    const [shape, label] = group.querySelectorAll("rect, div");
    d3.interrupt(shape);
    d3.interrupt(label);
    shape.setAttribute("width", group.getAttribute("width") ?? "0");
    label.textContent = box.name;
    return box;
}

export class Flame {
    holder = byId("flame");
    input = /** @type {HTMLInputElement} */ (byId("search"));
    zoomed = 0;
    /** @type {Map<FlameBox, SVGGElement>} */
    drawn = new Map();
    /** Where the keys are. @type {FlameBox | undefined} */
    current;
    /** @type {Matches | undefined} */
    matches;

    /** @param {HeapView} view @param {TagColour} tagColour */
    constructor(view, tagColour) {
        this.view = view;
        this.tagColour = tagColour;
        this.weights = new Weights(view);
        this.listen();
        this.refresh();
        view.listeners.push(({ site }) => {
            if (site !== undefined) this.zoomed = 0;
            this.weights = new Weights(view);
            this.refresh();
        });
    }

    listen() {
        /** @param {Event} event */
        const boxAt = ({ target }) => {
            const group = /** @type {Element} */ (target).closest("g");
            return group ? d3.select(group).datum().data : undefined;
        };
        this.holder.addEventListener("click", (event) => {
            event.stopPropagation(); // the library would zoom within the boxes that it has
            const box = boxAt(event);
            if (box) this.zoom(box.branch);
        }, true);
        this.holder.addEventListener("mouseover", (event) => this.describe(boxAt(event) ?? this.current));
        this.holder.addEventListener("mouseleave", () => this.describe(this.current));
        this.holder.addEventListener("keydown", (event) => this.press(event));
        this.input.addEventListener("input", () => {
            this.find();
            this.paint();
        });
        this.input.addEventListener("keydown", ({ key, shiftKey }) => {
            if (key === "Enter") this.visitMatch(shiftKey);
        });
        byId("unzoom").addEventListener("click", () => {
            this.zoom(0);
            this.holder.focus();
        });
        document.addEventListener("keydown", (event) => {
            if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
            event.preventDefault();
            this.input.focus();
        });
        onResize(this.holder, () => this.draw());
    }

    refresh() {
        let branch = this.zoomed;
        while (branch && !this.weights.width[branch]) branch = this.view.heap.branches.parent[branch];
        fill(byId("flame-total"), this.total());
        this.find();
        this.zoom(branch);
    }

    /** @param {number} net @param {number} width @returns {Content} */
    amount(net, width) {
        const { measure } = this.view.choice;
        const figure = element("b", {}, MEASURES[measure].format(net));
        if (measure !== "growth" || Math.abs(net) === width) return figure;
        return [figure, " net (", element("span", { class: "grew" }, formatChange((net + width) / 2)), ", ",
            element("span", { class: "shrank" }, formatChange((net - width) / 2)), ")"];
    }

    total() {
        const { snapshots, described, choice: { measure, at, from, to } } = this.view;
        const until = `up to ${snapshotName(snapshots[described])}`;
        const words = {
            live: `live at ${snapshotName(snapshots[at])}`,
            peak: "held at the heap's peak",
            allocs: `allocations ${until}`,
            allocated: `allocated ${until}`,
            temporary: `temporary allocations ${until}`,
            growth: `from ${snapshotName(snapshots[from])} to ${snapshotName(snapshots[to])}`,
        };
        const key = !this.weights.width[0] ? "Nothing to draw: try another measure, snapshot or filter."
            : measure === "growth" ? "Red grew and blue shrank; width is the two together."
                : "A function has its tag's colour, or grey for several tags.";
        return [this.amount(this.weights.net[0], this.weights.width[0]), ` ${words[measure]}. `, note(key)];
    }

    find() {
        const term = this.input.value.trim().toLowerCase();
        this.matches = term
            ? this.weights.search(this.view.heap.functions.map((place) => place.function.toLowerCase().includes(term)))
            : undefined;
        const { outermost = [], net = 0, width = 0 } = this.matches ?? {};
        fill(byId("matches"), term && (!outermost.length ? "No function matches." : [
            this.amount(net, width), ` (${formatPercent(width, this.weights.width[0])}) in `,
            `${formatCounted(outermost.length, "place")}. Enter goes to the next.`]));
    }

    /** @param {boolean} backwards */
    visitMatch(backwards) {
        const places = this.matches?.outermost;
        if (!places?.length) return;
        const at = places.indexOf(this.zoomed);
        this.zoom(places.at(backwards ? Math.max(at, 0) - 1 : (at + 1) % places.length) ?? 0);
    }

    /** @param {number} branch */
    zoom(branch) {
        this.zoomed = branch;
        byId("unzoom").toggleAttribute("disabled", !branch);
        this.draw();
        this.holder.scrollTop = 0;
    }

    draw() {
        const pixels = this.holder.clientWidth;
        this.holder.replaceChildren();
        this.drawn.clear();
        const boxes = this.weights.width[0] ? chooseBoxes(this.view.heap, this.weights, this.zoomed, pixels) : [];
        if (boxes.length) {
            const rows = Math.max(...boxes.map(({ depth }) => depth)) + 1;
            const chart = flamegraph.default().width(pixels).height(rows * BOX_HEIGHT).cellHeight(BOX_HEIGHT)
                .inverted(true).transitionDuration(0).label(({ data }) => data.name);
            d3.select(this.holder).datum(boxes[0]).call(chart);
            for (const group of this.holder.querySelectorAll("g")) this.drawn.set(settleBox(group), group);
        }
        this.current = boxes.find(({ role }) => role === "call");
        this.paint();
        this.describe(this.current);
    }

    /** @param {FlameBox} box */
    colour({ role, branch }) {
        const { net, width, tag } = this.weights;
        if (role === "rest") return "var(--mixed)";
        if (this.view.choice.measure === "growth") {
            const lean = net[branch] / width[branch];
            return `color-mix(in srgb, ${lean > 0 ? "#f4776a" : "#5eaeee"} ${100 * Math.abs(lean)}%, #d5d9e0)`;
        }
        const base = tag[branch] < 0 ? "--mixed" : this.tagColour(this.view.heap.tags[tag[branch]]);
        // Neighbours differ a little in shade, and a function has the same shade everywhere.
        return `color-mix(in srgb, var(${base}) ${62 + ((this.view.heap.branches.function[branch] * 7) % 5) * 6}%, white)`;
    }

    /** Whether it matches, or stands for a match that has no box of its own. @param {FlameBox} box */
    isMatch(box) {
        if (!this.matches) return false;
        const { wanted, leadsToMatch } = this.matches;
        if (box.role === "rest") return box.members.some((member) => leadsToMatch[member]);
        return box.branch !== 0 && wanted[this.view.heap.branches.function[box.branch]];
    }

    paint() {
        for (const [box, group] of this.drawn) {
            const match = this.isMatch(box);
            const leads = this.matches?.leadsToMatch[box.branch];
            group.classList.toggle("match", match);
            group.classList.toggle("unmatched", Boolean(this.matches) && !match && !leads);
            group.classList.toggle("caller", box.role === "caller");
            group.classList.toggle("current", box === this.current);
            group.querySelector("rect")?.style.setProperty("fill", match ? "var(--match)" : this.colour(box));
        }
    }

    /** @param {FlameBox | undefined} box */
    describe(box) {
        const { heap, choice } = this.view;
        const { net, width, own, tag } = this.weights;
        if (!box) return fill(byId("flame-detail"));
        const { branch, members } = box;
        if (box.role === "rest")
            return fill(byId("flame-detail"), `${formatCounted(members.length, "function")} too small or deep to draw here: `,
                this.amount(members.reduce((sum, member) => sum + net[member], 0), box.value),
                ". Zoom in for the largest, or search.");
        const tagName = heap.tags[tag[branch]];
        return fill(byId("flame-detail"),
            named(branchName(heap, branch)), " ", branch > 0 && note(heap.functions[heap.branches.function[branch]].module),
            element("br"), this.amount(net[branch], width[branch]), `, ${formatPercent(width[branch], width[0])} of all`,
            own[branch] !== 0 && `; ${MEASURES[choice.measure].format(own[branch])} in the function itself`,
            tagName !== undefined && ["; tag ", swatch(this.tagColour(tagName)), named(tagName)]);
    }

    /** @param {KeyboardEvent} event */
    press(event) {
        const box = this.current;
        if (!box || event.altKey || event.ctrlKey || event.metaKey) return;
        const row = [...this.drawn.keys()].filter(({ depth }) => depth === box.depth);
        /** @type {Record<string, (() => void) | undefined>} */
        const actions = {
            ArrowUp: () => this.moveTo(box.parent),
            ArrowDown: () => this.moveTo(box.children[0]),
            ArrowLeft: () => this.moveTo(row[row.indexOf(box) - 1]),
            ArrowRight: () => this.moveTo(row[row.indexOf(box) + 1]),
            Enter: () => this.zoom(box.branch),
            Backspace: () => this.zoom(this.view.heap.branches.parent[this.zoomed]),
            Escape: () => this.zoom(0),
        };
        if (!actions[event.key]) return;
        event.preventDefault();
        actions[event.key]?.();
    }

    /** @param {FlameBox | undefined} box */
    moveTo(box) {
        if (!box) return;
        if (this.current) this.drawn.get(this.current)?.classList.remove("current");
        this.current = box;
        this.drawn.get(box)?.classList.add("current");
        this.drawn.get(box)?.scrollIntoView({ block: "nearest" });
        this.describe(box);
    }
}
