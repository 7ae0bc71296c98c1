// The data that page.c embeds. `Report` is the part of `report --json` that the page reads.

interface PageData {
    heap: { names: HeapNames } & HeapColumns;
    report: Report;
    extras: {
        at_peak: boolean;
        retagged: boolean;
        start_unix_us: number;
        rss_labels: Record<string, string>;
        records: TimedRecord[];
        leaks?: Leaks;
        /** On a page of several processes, whose `report` is the `merged` of `report --json`. */
        run?: { snapshots: Snapshot[]; pids: number; seq: number; sample_bytes: number; has_ended: boolean };
    };
}

interface Place { function: string; module?: string; file?: string; line?: number }
interface Thread { name: string; tid: number; count: number; finished: boolean }
interface HeapNames { tags: string[]; threads: Thread[]; sites: Place[]; functions: Place[] }

/** A share is the part of the heap that has one call stack, site, tag and thread. `changes` has each
 * snapshot's changes in the shares' live bytes, and `ends` says where each snapshot's changes end.
 * A column that is not a count holds indexes into `branches`, `shares` or a list of names. */
interface HeapColumns {
    branches: Record<"parent" | "function", number[]>;
    shares: Record<"branch" | Facet | "at_peak_bytes" | "allocs" | "alloc_bytes" | "temporary", number[]>;
    changes: Record<"share" | "bytes" | "ends", number[]>;
}
type HeapData = HeapNames & HeapColumns;

interface Process { program: string; pid: number; ppid: number; state: string; signal?: number; trace: string; sample_bytes?: number }
type HeapCounts = Record<"live_bytes" | "live_blocks" | "peak_bytes" | "allocs" | "alloc_bytes" | "temporary", number>;
interface Snapshot { seq: number; reason: string; label?: string; time_us?: number; live_bytes: number }

interface Report {
    process: Process;
    processes?: (Process & HeapCounts)[];
    seq: number;
    heap: HeapCounts & Partial<Record<"live_error_bytes" | "peak_error_bytes" | "left_bytes" | "peak_most_bytes", number>>;
    /** These two count processes, on a page of several. */
    running?: number;
    ended?: number;
    rss_bytes?: number;
    inherited?: { bytes: number; live_bytes: number };
    snapshots: Snapshot[];
    rss?: RssAccount;
    mappings: Mappings;
    timeline: { points: TimelinePoint[]; tags: { name: string; live_bytes: number[] }[] };
    growth: Growth;
    cost?: string;
    entries?: Entry[];
    frames?: RecordSummary;
    requests?: RequestSummary;
    limits: { code: string; text: string }[];
    blind_spot?: { code: string; text: string };
}

interface RssAccount extends Record<"measured" | "estimated" | "earlier" | "at_exit", boolean>,
    Partial<Record<"shared_bytes" | "processes" | "processes_unknown" | "pid", number>> {
    shared_once?: boolean;
    rss_bytes: number;
    time_us: number;
    heap_not_resident_bytes: number;
    parts: Record<string, number>;
}
type MappingCounts = Record<"live_bytes" | "at_peak_bytes" | "allocs", number>;
interface Mappings {
    peak_bytes: number;
    python_arena_peak_bytes: number;
    tags: (MappingCounts & { name: string })[];
    sites: (MappingCounts & Place)[];
}
interface TimelinePoint { time_us: number; mapped_bytes?: number; rss_bytes?: number; seq?: number; untimed?: boolean }
interface Trend extends Partial<Place>, Partial<Record<"from_us" | "paused_us" | "processes" | "pid", number>> {
    name?: string;
    course: "none" | "steady" | "levelled";
    reason?: string;
    sudden?: boolean;
    gained_bytes: number;
    bytes_per_hour: number;
    live_bytes: number;
}
interface Growth extends Record<"heap" | "rss" | "mappings", Trend>, Record<"tags" | "sites" | "mapped_sites", Trend[]> {
    judged: boolean;
    from_us: number;
    to_us: number;
}

type Entry = { kind: string; name: string; scope?: string; class?: string; count: number; partial?: boolean } &
    Partial<Record<`${"total" | "self" | "p50" | "p99" | "worst"}_${"ns" | "instructions"}`, number | null>> &
    Partial<Record<"alloc_bytes" | "live_bytes" | "errors" | "bytes" | "untimed", number>>;

interface Spread { name: string; count: number; total_us: number; p50_us: number; p99_us: number; worst_us: number }
interface NamedRequests extends Spread { running_us: number; alloc_bytes: number; live_bytes: number; left_bytes?: number; teardown_bytes?: number; partial?: boolean; unsure?: boolean }
interface RequestSummary extends RecordSummary { elapsed?: Spread; names?: NamedRequests[]; holds_most?: { name: string; bytes: number }; outside_bytes?: number; programs?: Spread[] }
interface Period { count: number; total_us: number; allocs: number; alloc_bytes: number }
interface RecordSummary extends Omit<Spread, "name"> { allocs: number; alloc_bytes: number; phases?: Spread[]; worst?: TimedRecord[]; worst_unseen?: number; startup?: Period; warmup?: Period }

interface Interval { name: string; start_us: number; wall_us: number }
interface Operation extends Interval { class?: string; bytes: number; failed: boolean }

/** A `frame` or `request` line of the trace. */
interface TimedRecord extends Partial<Record<`${"spans" | "operations" | "client_operations" | "module_loads"}_dropped`, number>> {
    kind: "frame" | "request";
    number: number;
    pid?: number;
    name?: string;
    tid: number;
    start_us: number;
    wall_us: number;
    elapsed_us?: number;
    cpu_us?: number;
    work_us?: number;
    hostcall_us?: number | null;
    wait_us?: number | null;
    startup?: boolean;
    warmup?: boolean;
    split?: { kind: string; wall_us: number }[];
    cause?: { kind: string; wall_us: number; name?: string; site?: string; file?: string; line?: number; stack?: string[] };
    sites?: { function: string; allocs: number; alloc_bytes: number }[];
    allocs: number;
    alloc_bytes: number;
    net_bytes?: number;
    phases?: { name: string; wall_us: number }[];
    spans?: (Interval & { kind: string; depth: number; alloc_bytes?: number })[];
    hostcalls?: { class: string; count: number; wall_us: number }[];
    operations?: Operation[];
    client_operations?: Operation[];
    module_loads?: Operation[];
}

// The page's own types.

type Content = Node | string | false | undefined | Content[];

/** A column of names has `text`, and one of figures `value` and `format`. */
interface Column<Row> {
    title: string;
    help?: string;
    text?: (row: Row) => string;
    value?: (row: Row) => number | undefined;
    /** For a figure that can be negative: what ranks the rows in descending order. */
    size?: (row: Row) => number;
    format?: (value: number) => string;
    draw?: (row: Row) => Content;
    /** Whether the table's last row shows this column's sum. */
    adds?: boolean;
}

/** A part of the view that the URL keeps. Empty text stands for the default. */
interface Setting {
    save(): string;
    /** Returns false if the text matches nothing on this page. */
    restore(text: string): boolean;
}

type Measure = "live" | "peak" | "allocs" | "allocated" | "temporary" | "growth";
type Facet = "tag" | "thread" | "site";
type Direction = "down" | "callers";
type Choice = { measure: Measure; direction: Direction } & Record<"at" | "from" | "to" | Facet, number>;
/** `cancelled` is the bytes that some of the row's shares gained and others lost, which `growth` nets out. */
type HeapRow = Record<"index" | "cancelled" | Measure, number>;
/** `parent` and `function` are by branch. `leaves` has the branch at which each share's stack ends. */
type CallTree = Record<"parent" | "function" | "leaves", number[]>;
type HeapView = import("./heap/view.js").HeapView;
type Weights = import("./heap/weights.js").Weights;
type TagColour = (name: string) => string;

interface Matches { wanted: boolean[]; leadsToMatch: Uint8Array; outermost: number[]; net: number; width: number }

/** The branch that fills the flame graph's width, and whether all of its ancestors are shown. */
interface Zoom { zoomed: number; unfolded: boolean }

interface FlameBox {
    /** An "ancestor" is above the zoomed branch, and a "fold" stands for several ancestors.
     * A "rest" stands for `members`, the branches that are too small for boxes of their own. */
    role: "call" | "ancestor" | "fold" | "rest";
    branch: number;
    members: number[];
    name: string;
    value: number;
    depth: number;
    parent?: FlameBox;
    children: FlameBox[];
}

interface Band { name: string; isTag: boolean; colour: string; bytes: number[] }
interface Line { name: string; colour: string; shown: boolean; bytes: (number | null)[] }

/** The heap over time. */
interface Course {
    /** Microseconds if `timed`, or else snapshot numbers. */
    x: number[];
    timed: boolean;
    bands: Band[];
    lines: Line[];
    /** Each snapshot's x, or NaN. */
    snapshotAt: number[];
    notes: string[];
}

interface Step extends Interval { role: "span" | "phase" | "hostcall" | "waiting"; depth: number; detail: string }

// What the page uses of D3 and d3-flame-graph, which ship no types. uPlot's are its own.

interface FlameChart {
    width(pixels: number): FlameChart;
    height(pixels: number): FlameChart;
    cellHeight(pixels: number): FlameChart;
    inverted(rootAtTop: boolean): FlameChart;
    transitionDuration(ms: number): FlameChart;
    label(text: (node: { data: FlameBox }) => string): FlameChart;
}
declare const flamegraph: { default(): FlameChart };
declare const d3: {
    interrupt(element: Element): void;
    select(element: Element): {
        datum(): { data: FlameBox };
        datum(root: FlameBox): { call(chart: FlameChart): void };
    };
};

interface Portion { bytes: number; blocks: number; change_bytes?: number }
interface ScanSite extends Place, Portion { direct_bytes?: number; hanging_bytes?: number; suppressed_bytes?: number; pinning_bytes?: number }
interface KeptSite extends Place, Portion { keeps?: KeptSite[] }
interface Holder extends Portion { root: string; field?: string; path: KeptSite[]; keeps: KeptSite[] }

/** What `heaptag leaks --json` prints. */
interface Leaks extends Record<"lost" | "held" | "runtime", Portion & { sites: ScanSite[] }> {
    holders: Holder[];
    pinned: ScanSite[];
    free_bytes: number | null;
    trimmable_bytes: number | null;
    processes: { snapshot: number }[];
    limits: { code: string; text: string }[];
}
