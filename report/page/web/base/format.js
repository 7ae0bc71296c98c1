// Figures as text, rounded as `heaptag report` rounds them.

const grouped = new Intl.NumberFormat("en-US");

/** @param {number} count */
export function formatCount(count) {
    return grouped.format(count);
}

/** "1 block", "2 blocks". @param {number} count @param {string} noun */
export function formatCounted(count, noun) {
    return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** 1 KB is 1,024 B. @param {number} bytes @returns {string} */
export function formatBytes(bytes) {
    if (bytes < 0) return `-${formatBytes(-bytes)}`;
    if (bytes < 1024) return `${Math.round(bytes)} B`;
    let unit = 0;
    while (Math.round((bytes * 10) / 1024 ** (unit + 1)) >= 10240) unit++;
    return `${(Math.round((bytes * 10) / 1024 ** (unit + 1)) / 10).toFixed(1)} ${"KMGTPE"[unit]}B`;
}

/** @param {number} bytes */
export function formatChange(bytes) {
    return `${bytes > 0 ? "+" : ""}${formatBytes(bytes)}`;
}

/** @param {number} bytesPerHour */
export function formatRate(bytesPerHour) {
    return bytesPerHour >= 1024 * 3600 ? `${formatChange(Math.floor(bytesPerHour / 3600))}/s` : `${formatChange(bytesPerHour)}/h`;
}

/** @param {number} part @param {number} whole */
export function formatPercent(part, whole) {
    const percent = whole ? (100 * part) / whole : 0;
    return percent > 0 && percent < 0.05 ? "<0.1%" : `${percent.toFixed(1)}%`;
}

/** The largest unit of time that suits it. @param {number} ns @returns {[number, string]} */
export function timeUnit(ns) {
    /** @type {[number, string][]} */
    const units = [[86400e9, "d"], [3600e9, "h"], [60e9, "min"]];
    return units.find(([size]) => ns >= 2 * size) ??
        (ns >= 1e9 ? [1e9, "s"] : ns >= 1e6 ? [1e6, "ms"] : ns >= 1e3 ? [1e3, "µs"] : [1, "ns"]);
}

/** A percentile over processes whose traces have no histograms is null. @param {number | null} ns */
export function formatNs(ns) {
    if (ns === null) return "unknown";
    const [size, unit] = timeUnit(ns);
    return size === 1 ? `${Math.round(ns)} ns` : `${(Math.round((ns * 10) / size) / 10).toFixed(1)} ${unit}`;
}

/** @param {number | null} us */
export function formatUs(us) {
    if (us === null) return "unknown";
    return us < 1000 ? `${Math.round(us)} µs` : formatNs(us * 1000);
}

/** Spells out the characters that are invisible or that would reorder the text around them.
 * @param {string} text */
export function printable(text) {
    return text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, (character) => {
        const code = character.charCodeAt(0).toString(16);
        return code.length > 2 ? `\\u${code.padStart(4, "0")}` : `\\x${code.padStart(2, "0")}`;
    });
}

/** @param {Snapshot} snapshot */
export function snapshotName(snapshot) {
    return `#${snapshot.seq} ${snapshot.label || (snapshot.reason === "ledger" ? "latest" : snapshot.reason)}`;
}

/** @param {Thread} thread */
export function threadName(thread) {
    if (thread.count > 1) return `${thread.name} ×${formatCount(thread.count)}`;
    return thread.tid ? `${thread.name} (${thread.tid})` : thread.name;
}

/** Its file and line or, without those, its module. @param {Place} place */
export function whereabouts(place) {
    if (!place.file) return place.module ?? "";
    return `${place.file.slice(place.file.lastIndexOf("/") + 1)}${place.line ? `:${place.line}` : ""}`;
}
