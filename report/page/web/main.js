// Puts the page together.
import { followAddress } from "./base/address.js";
import { add, byId, element } from "./base/dom.js";
import { setUpTheme } from "./base/theme.js";
import { setUpWholeNames } from "./base/whole_names.js";
import { showLimits, showProcesses } from "./context.js";
import { showHeadline } from "./headline.js";
import { showBreakdowns } from "./heap/breakdowns.js";
import { showControls } from "./heap/controls.js";
import { Flame } from "./heap/flame.js";
import { keepChoiceInAddress } from "./heap/settings.js";
import { HeapView } from "./heap/view.js";
import { showMemory } from "./memory/account.js";
import { courseOf, tagColours } from "./memory/course.js";
import { showLeaks } from "./memory/leaks.js";
import { showTimeline } from "./memory/timeline.js";
import { showRequestNames } from "./request_names.js";
import { showEntries } from "./time/entries.js";
import { showRecords } from "./time/records.js";

function showLinks() {
    for (const section of document.querySelectorAll("section"))
        if (!section.hidden) add(byId("links"), element("a", { href: `#${section.id}` }, section.dataset.link));
}

/** @param {PageData} data */
function showPage(data) {
    const { report, extras } = data;
    if (extras.run) {
        const { snapshots, seq, sample_bytes: sampleBytes } = extras.run;
        Object.assign(report, { snapshots, seq, process: { ...report.process, sample_bytes: sampleBytes } });
    }
    const view = new HeapView(data);
    const course = courseOf(data, view);
    const tagColour = tagColours(course, view);
    setUpTheme();
    setUpWholeNames();
    keepChoiceInAddress(view);
    showHeadline(data, view);
    showControls(view);
    showBreakdowns(view, tagColour);
    showLeaks(extras.leaks);
    showMemory(data);
    showEntries(report);
    showProcesses(data);
    showLimits(report);
    showTimeline(view, course, report.heap.peak_bytes);
    new Flame(view, tagColour);
    showRecords("frame", report.frames, extras.records);
    showRequestNames(report.requests);
    showRecords("request", report.requests, extras.records);
    showLinks();
    followAddress();
    byId("licences").textContent = byId("notices").textContent;
}

showPage(JSON.parse(byId("data").textContent));
