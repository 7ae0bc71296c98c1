// A table that sorts, filters and shows its rows a few at a time, so that any number are quick.
import { keepInAddress, updateAddress } from "./address.js";
import { button, element, fill, onResize } from "./dom.js";
import { formatCount } from "./format.js";

const FIRST_ROWS = 10;
const MORE_ROWS = 100;

/** @template Row */
export class Listing {
    /** @type {Row[]} */
    rows = [];
    shown = FIRST_ROWS;
    descending = true;

    /**
     * @param {string} title
     * @param {Column<Row>[]} columns
     * @param {string} sortedBy a column's title
     * @param {string} [key] names the table in the URL; needed if another table has the same title
     */
    constructor(title, columns, sortedBy, key = title) {
        this.columns = columns;
        this.sortedBy = this.usualSort = sortedBy;
        this.filter = element("input", { type: "search", placeholder: "Filter", "aria-label": `Filter ${title}` });
        this.filter.addEventListener("input", () => {
            this.draw();
            updateAddress(this.element, true);
        });
        this.heads = columns.map((column) => element("th", { scope: "col", class: column.text && "text" },
            button({ class: "link", title: column.help }, () => this.turn(column), column.title)));
        this.body = element("tbody");
        this.foot = element("tfoot");
        this.more = button({ class: "more" }, () => {
            this.shown = this.shown < this.matching().length ? this.shown + MORE_ROWS : FIRST_ROWS;
            this.draw();
        });
        this.scroller = element("div", { class: "scroll" }, element("table", { "aria-label": title },
            element("thead", {}, element("tr", {}, this.heads)), this.body, this.foot));
        this.element = element("div", { class: "listing" },
            element("div", { class: "controls" }, element("h3", {}, title), this.filter), this.scroller, this.more);
        onResize(this.scroller, () => this.revealSorted());
        this.keepSettings(key.toLowerCase().replace(/\W+/g, "-"));
    }

    /** In the URL, a minus sign before a column's title means ascending order. @param {string} key */
    keepSettings(key) {
        keepInAddress(`sort-${key}`, {
            save: () => (!this.descending ? `-${this.sortedBy}` : this.sortedBy === this.usualSort ? "" : this.sortedBy),
            restore: (text) => {
                this.descending = !text.startsWith("-");
                this.sortedBy = text.replace(/^-/, "") || this.usualSort;
                this.sort();
                return this.columns.some(({ title }) => title === this.sortedBy);
            },
        });
        keepInAddress(`filter-${key}`, {
            save: () => this.filter.value,
            restore: (text) => {
                this.filter.value = text;
                this.draw();
                return true;
            },
        });
    }

    /** In a narrow window the figures scroll sideways beside the names. This scrolls to the sorted column. */
    revealSorted() {
        const head = this.heads[this.columns.findIndex(({ title }) => title === this.sortedBy)];
        if (head) this.scroller.scrollLeft = head.offsetLeft + head.offsetWidth - this.scroller.clientWidth;
    }

    /** @param {Row[]} rows @param {string} [sortedBy] a column to rank by from now on */
    show(rows, sortedBy) {
        this.rows = rows;
        if (sortedBy) {
            this.sortedBy = this.usualSort = sortedBy;
            this.descending = true;
        }
        this.sort();
        return this.element;
    }

    /** @param {Column<Row>} column */
    turn(column) {
        this.descending = column.title === this.sortedBy ? !this.descending : !column.text;
        this.sortedBy = column.title;
        this.sort();
        updateAddress(this.element);
    }

    sort() {
        const { text, value = () => 0, size = value } = this.columns.find(({ title }) => title === this.sortedBy) ?? {};
        const rank = this.descending ? size : value;
        const sign = this.descending ? -1 : 1;
        const collator = new Intl.Collator("en", { numeric: true });
        this.rows.sort(text
            ? (a, b) => sign * collator.compare(text(a), text(b))
            : (a, b) => sign * ((rank(a) ?? -1) - (rank(b) ?? -1)));
        this.draw();
        requestAnimationFrame(() => this.revealSorted());
    }

    matching() {
        const term = this.filter.value.trim().toLowerCase();
        if (!term) return this.rows;
        return this.rows.filter((row) => this.columns.some(({ text }) => text?.(row).toLowerCase().includes(term)));
    }

    /** @param {Row} row @param {Column<Row>} column @param {number} largest */
    cell(row, column, largest) {
        if (column.text) return element("td", { class: "text" }, column.draw?.(row) ?? column.text(row));
        const value = column.value?.(row);
        if (value === undefined) return element("td");
        const bar = { class: "ranked", style: `--share: ${(100 * Math.abs(value)) / largest}%` };
        return element("td", column.title === this.sortedBy ? bar : {}, column.draw?.(row) ?? column.format?.(value));
    }

    /** @param {Row[]} rows */
    totals(rows) {
        return element("tr", {}, this.columns.map(({ adds, value, format }, index) => {
            if (index === 0) return element("td", { class: "text" }, `All ${formatCount(rows.length)}`);
            const total = adds && rows.reduce((sum, row) => sum + (value?.(row) ?? 0), 0);
            return element("td", {}, typeof total === "number" && format?.(total));
        }));
    }

    draw() {
        const rows = this.matching();
        const ranking = this.columns.find(({ title }) => title === this.sortedBy)?.value;
        const largest = rows.reduce((most, row) => Math.max(most, Math.abs(ranking?.(row) ?? 0)), 1);
        this.heads.forEach((head, index) => {
            head.ariaSort = this.columns[index].title !== this.sortedBy ? null
                : this.descending ? "descending" : "ascending";
        });

        // Someone who is using keys keeps their place when the rows are replaced.
        const focused = this.body.querySelector(":focus")?.getAttribute("data-key");
        fill(this.body, rows.slice(0, this.shown).map((row) =>
            element("tr", {}, this.columns.map((column) => this.cell(row, column, largest)))));
        if (focused) [...this.body.querySelectorAll("button")].find(({ dataset }) => dataset.key === focused)?.focus();

        fill(this.foot, rows.length > 1 && this.columns.some(({ adds }) => adds) && this.totals(rows),
            !rows.length && element("tr", {}, element("td", { class: "text" }, "None")));
        const left = rows.length - this.shown;
        this.filter.hidden = this.rows.length <= FIRST_ROWS && !this.filter.value;
        this.more.hidden = rows.length <= FIRST_ROWS;
        fill(this.more, left <= 0 ? "Show fewer"
            : `Show ${left > MORE_ROWS ? `${MORE_ROWS} of ` : ""}${formatCount(left)} more`);
    }
}
