// The series that the timeline draws, and the colour that each tag has throughout the page.
import { COLOUR_COUNT, rankColour } from "../base/theme.js";

/** A band for each of the largest tags, and one for all the others.
 * @param {{name: string, live_bytes: number[]}[]} tags the highest first */
function bandsOf(tags) {
    /** @type {Band[]} */
    const bands = tags.slice(0, COLOUR_COUNT).map(({ name, live_bytes: bytes }, rank) =>
        ({ name, isTag: true, colour: rankColour(rank), bytes }));
    const rest = tags.slice(COLOUR_COUNT);
    if (rest.length) {
        bands.push({
            name: rest.length > 1 ? `${rest.length} other tags` : rest[0].name,
            isTag: rest.length === 1,
            colour: rankColour(-1),
            bytes: rest[0].live_bytes.map((_, point) => rest.reduce((sum, tag) => sum + tag.live_bytes[point], 0)),
        });
    }
    return bands;
}

/** Each tag's live bytes at every snapshot, the highest first. @param {HeapData} heap */
function tagsAtSnapshots({ tags, shares, changes }) {
    const series = tags.map((name) => ({ name, live_bytes: changes.ends.map(() => 0), highest: 0 }));
    const live = tags.map(() => 0);
    changes.ends.forEach((end, snapshot) => {
        for (let i = changes.ends[snapshot - 1] ?? 0; i < end; i++) live[shares.tag[changes.share[i]]] += changes.bytes[i];
        series.forEach((tag, index) => {
            tag.live_bytes[snapshot] = live[index];
            tag.highest = Math.max(tag.highest, live[index]);
        });
    });
    return series.filter(({ highest }) => highest > 0).sort((a, b) => b.highest - a.highest);
}

/** For a process that died before it recorded any time. @param {HeapView} view @returns {Course} */
function courseOfSnapshots({ heap, snapshots }) {
    const x = snapshots.map(({ seq }) => seq);
    return { x, timed: false, snapshotAt: x, bands: bandsOf(tagsAtSnapshots(heap)), lines: [],
        notes: ["The trace has no times, so this is drawn from its snapshots alone."] };
}

/** @param {TimelinePoint[]} points @param {Growth} growth @returns {Line[]} */
function linesOf(points, growth) {
    const rss = points.map((point) => point.rss_bytes ?? null);
    const mapped = points.map((point) => point.mapped_bytes ?? null);
    const [mostRss, mostMapped] = [rss, mapped].map((line) => line.map(Number).reduce((most, bytes) => Math.max(most, bytes)));
    return [
        { name: "RSS", bytes: rss, colour: "--text", shown: true },
        // Reserved address space can dwarf everything else.
        { name: "own mappings", bytes: mapped, colour: "--grew", shown: mostMapped <= mostRss || growth.mappings.course === "steady" },
    ].filter(({ bytes }) => bytes.some(Boolean));
}

/** Moves apart the times that are equal, by a hundredth of a microsecond, so that the cursor can reach each point.
 * @param {TimelinePoint[]} points */
function distinctTimes(points) {
    let previous = -Infinity;
    return points.map(({ time_us: time }) => (previous = Math.max(time, previous + 0.01)));
}

/** @param {PageData} data @param {HeapView} view @returns {Course} */
export function courseOf({ report: { timeline: { points, tags }, growth }, extras }, view) {
    if (!points.length) return { x: [], timed: true, snapshotAt: [], bands: [], lines: [], notes: ["Pruned processes keep no timeline."] };
    const timed = extras.run || points.some(({ seq }) => seq && seq === view.snapshots.at(-1)?.seq);
    if (!timed) return courseOfSnapshots(view);
    const times = new Map(points.map(({ seq, time_us: time }) => [seq, time]));
    return {
        x: distinctTimes(points),
        timed: true,
        snapshotAt: view.snapshots.map(({ seq, time_us: time }) => (extras.run ? time : times.get(seq)) ?? NaN),
        bands: bandsOf(tags).map((band) => ({ ...band, isTag: band.isTag && !extras.retagged })),
        lines: linesOf(points, growth),
        notes: [
            points.every(({ seq }) => seq !== undefined) && "Only the snapshots were measured.",
            points.some(({ untimed }) => untimed) && "The time of the final figures is unknown, so they are drawn just after the last measurement.",
            extras.retagged && "These are the tags that the process ran with, not those of --rules.",
        ].filter((text) => text !== false),
    };
}

/** Tags have their bands' colours. Any colours left over go to the other tags, the largest at the peak first.
 * @param {Course} course @param {HeapView} view @returns {TagColour} */
export function tagColours(course, view) {
    const byPeak = view.breakdown("tag").sort((a, b) => b.peak - a.peak).map(({ index }) => view.heap.tags[index]);
    const ranked = [...new Set([...course.bands.filter(({ isTag }) => isTag).map(({ name }) => name), ...byPeak])].slice(0, COLOUR_COUNT);
    return (name) => rankColour(ranked.indexOf(name));
}
