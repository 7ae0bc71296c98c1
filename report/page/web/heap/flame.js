// The flame graph. d3-flame-graph draws the boxes; zooming and searching work on the whole tree.
import { keepInAddress, parseIndex, updateAddress } from "../base/address.js";
import { byId, fill, onResize } from "../base/dom.js";
import { formatCounted, formatPercent } from "../base/format.js";
import { shorten } from "../base/shorten.js";
import { chooseBoxes } from "./boxes.js";
import { amount, boxCaption, totalCaption } from "./captions.js";
import { Weights } from "./weights.js";

const BOX_HEIGHT = 20;
/** The width of a character in the labels' monospaced font, and the padding around a label. */
const CHARACTER_PIXELS = 7;
const PADDING_PIXELS = 8;
/** A label with less room than this many characters is cut at its end instead of its middle. */
const SHORTEST_LABEL = 12;

/** d3-flame-graph animates each new box, even with a duration of 0. This stops that, and gives the box
 * its final width and label. @param {SVGGElement} group */
function settleBox(group) {
    const box = d3.select(group).datum().data;
    const [shape, label] = group.querySelectorAll("rect, div");
    const width = group.getAttribute("width") ?? "0";
    const room = Math.floor((Number(width) - PADDING_PIXELS) / CHARACTER_PIXELS);
    d3.interrupt(shape);
    d3.interrupt(label);
    shape.setAttribute("width", width);
    label.textContent = room < SHORTEST_LABEL ? box.name : shorten(box.name, room);
    return box;
}

/** Paints the right-hand part of a box as lost. @param {SVGGElement} group @param {number} fraction */
function markLoss(group, fraction) {
    const width = Number(group.getAttribute("width"));
    const loss = document.createElementNS("http://www.w3.org/2000/svg", "path");
    loss.setAttribute("d", `M${width - 0.5} 0.5V${BOX_HEIGHT - 1.5}H${Math.max(width * (1 - fraction), 0.5)}V0.5Z`);
    group.querySelector("rect")?.after(loss);
}

export class Flame {
    holder = byId("flame");
    input = /** @type {HTMLInputElement} */ (byId("search"));
    zoomed = 0;
    unfolded = false;
    drawPending = false;
    /** @type {Map<FlameBox, SVGGElement>} */
    drawn = new Map();
    /** The box that the arrow keys have reached. @type {FlameBox | undefined} */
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
        this.keepSettings();
        view.listeners.push(({ site }) => {
            if (site !== undefined || view.tree !== this.weights.branches) this.zoomed = 0;
            this.weights = new Weights(view);
            this.refresh();
        });
    }

    keepSettings() {
        keepInAddress("zoom", {
            save: () => (this.zoomed ? String(this.zoomed) : ""),
            restore: (text) => {
                const branch = parseIndex(text, this.weights.width.length) ?? 0;
                this.zoom(this.weights.width[branch] ? branch : 0);
                return !text || this.zoomed > 0;
            },
        });
        keepInAddress("search", {
            save: () => this.input.value,
            restore: (text) => {
                this.input.value = text;
                this.find();
                this.paint();
                return true;
            },
        });
    }

    listen() {
        /** @param {Event} event */
        const boxAt = ({ target }) => {
            const group = /** @type {Element} */ (target).closest("g");
            return group ? d3.select(group).datum().data : undefined;
        };
        this.holder.addEventListener("click", (event) => {
            event.stopPropagation(); // d3-flame-graph's own zoom can't reach the branches that have no box
            const box = boxAt(event);
            if (box) this.activate(box);
        }, true);
        this.holder.addEventListener("mouseover", (event) => this.describe(boxAt(event) ?? this.current));
        this.holder.addEventListener("mouseleave", () => this.describe(this.current));
        this.holder.addEventListener("keydown", (event) => this.press(event));
        this.input.addEventListener("input", () => {
            this.find();
            this.paint();
            updateAddress(this.holder, true);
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
        onResize(this.holder, () => this.requestDraw());
    }

    refresh() {
        let branch = this.zoomed;
        while (branch && !this.weights.width[branch]) branch = this.view.tree.parent[branch];
        fill(byId("flame-total"), totalCaption(this.view, this.weights));
        this.find();
        this.zoom(branch);
    }

    find() {
        const term = this.input.value.trim().toLowerCase();
        this.matches = term
            ? this.weights.search(this.view.heap.functions.map((place) => place.function.toLowerCase().includes(term)))
            : undefined;
        const { outermost = [], net = 0, width = 0 } = this.matches ?? {};
        fill(byId("matches"), term && (!outermost.length ? "No function matches." : [
            amount(this.view, net, width), ` (${formatPercent(width, this.weights.width[0])}) in `,
            `${formatCounted(outermost.length, "place")}. Enter goes to the next.`]));
    }

    /** @param {boolean} backwards */
    visitMatch(backwards) {
        const places = this.matches?.outermost;
        if (!places?.length) return;
        const at = places.indexOf(this.zoomed);
        this.zoom(places.at(backwards ? Math.max(at, 0) - 1 : (at + 1) % places.length) ?? 0);
    }

    /** @param {FlameBox} box */
    activate({ role, branch }) {
        if (role === "fold") this.zoom(this.zoomed, true);
        else this.zoom(branch);
    }

    /** @param {number} branch @param {boolean} [unfolded] */
    zoom(branch, unfolded = false) {
        this.zoomed = branch;
        this.unfolded = unfolded;
        updateAddress(this.holder);
        byId("unzoom").toggleAttribute("disabled", !branch);
        this.requestDraw();
        this.holder.scrollTop = 0;
    }

    /** Drawing is slow, and following a link changes several settings in turn. This draws once, after the last. */
    requestDraw() {
        this.drawn.clear();
        if (!this.drawPending) queueMicrotask(() => this.draw());
        this.drawPending = true;
    }

    draw() {
        const pixels = this.holder.clientWidth;
        this.drawPending = false;
        this.holder.replaceChildren();
        const boxes = this.weights.width[0] ? chooseBoxes(this.view, this.weights, this, pixels) : [];
        if (boxes.length) {
            const rows = Math.max(...boxes.map(({ depth }) => depth)) + 1;
            const chart = flamegraph.default().width(pixels).height(rows * BOX_HEIGHT).cellHeight(BOX_HEIGHT)
                .inverted(true).transitionDuration(0).label(({ data }) => data.name);
            d3.select(this.holder).datum(boxes[0]).call(chart);
            for (const group of this.holder.querySelectorAll("g")) this.drawn.set(settleBox(group), group);
        }
        const { net, width } = this.weights;
        for (const [{ role, branch }, group] of this.drawn)
            if (role === "call" && net[branch] < width[branch]) markLoss(group, (1 - net[branch] / width[branch]) / 2);
        this.current = boxes.find(({ role }) => role === "call");
        this.paint();
        this.describe(this.current);
    }

    /** @param {FlameBox} box */
    colour({ role, branch }) {
        const { tag } = this.weights;
        if (role === "rest") return "var(--mixed)";
        if (this.view.choice.measure === "growth") return "var(--gain)";
        const base = tag[branch] < 0 ? "--mixed" : this.tagColour(this.view.heap.tags[tag[branch]]);
        // Neighbours differ a little in shade, and a function has the same shade everywhere.
        return `color-mix(in srgb, var(${base}) ${62 + ((this.view.tree.function[branch] * 7) % 5) * 6}%, white)`;
    }

    /** Whether a box matches the search, or stands for a match that has no box of its own. @param {FlameBox} box */
    isMatch(box) {
        if (!this.matches) return false;
        const { wanted, leadsToMatch } = this.matches;
        if (box.role === "rest") return box.members.some((member) => leadsToMatch[member]);
        return box.role !== "fold" && box.branch !== 0 && wanted[this.view.tree.function[box.branch]];
    }

    paint() {
        for (const [box, group] of this.drawn) {
            const match = this.isMatch(box);
            const leads = this.matches?.leadsToMatch[box.branch];
            group.classList.toggle("match", match);
            group.classList.toggle("unmatched", Boolean(this.matches) && !match && !leads);
            group.classList.toggle("ancestor", box.role === "ancestor" || box.role === "fold");
            group.classList.toggle("current", box === this.current);
            group.style.setProperty("--fill", this.colour(box));
        }
    }

    /** @param {FlameBox | undefined} box */
    describe(box) {
        fill(byId("flame-detail"), box && boxCaption(this.view, this.weights, this.tagColour, box));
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
            Enter: () => this.activate(box),
            Backspace: () => this.zoom(this.view.tree.parent[this.zoomed]),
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
