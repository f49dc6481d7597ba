// What the scripts share. Times are nanoseconds from the start of the recording.
// A thread is an index into Run.threads, a stack one into Stacks' nodes; -1 is none.

interface Span { start: number; end: number }

interface Thread extends Span {
  index: number;
  pid: number;
  tid: number;
  name: string;
  process: string;
  /** The last row may stand for all threads that have none, and `count` says how many. */
  pooled: boolean;
  count: number;
  waits: Wait[];
  /** For each wait, the length of those before it. */
  waitedBefore: number[];
  marks: Mark[];
  /** As in totals/states.sql. */
  states: Cell[];
  samples: Sample[];
}

/** A stretch off the CPU: waiting until `woken`, then runnable. */
interface Wait extends Span {
  thread: number;
  woken: number;
  kind: string;
  call: string;
  object: string;
  stack: number;
  waker: number;
  /** For a waker that is not a traced thread. */
  wakerName: string;
  wakerStack: number;
  owner: number;
  unfinished: boolean;
  idle: boolean;
}

interface Mark extends Span { thread: number; name: string; domain: string; lane: number }
interface Sample { time: number; stack: number }
interface Rate extends Span { state: string; rate: number }
interface PathStep extends Span { thread: number }

/** The sum of a thread's events of one sort, in a stretch of time. */
interface Cell extends Span {
  thread: number;
  name: string;
  detail: string;
  stack: number;
  count: number;
  errors: number;
  total: number;
  max: number;
}

/** `whole` is there if small cells lost their names: the same sums with no thread or time. */
interface Totals { cells: Cell[]; whole: Cell[] | null }

interface Frame {
  function: number;
  file: string;
  line: number;
  inlined: boolean;
  kernel: boolean;
}

interface Counter { name: string; unit: string; points: CounterPoint[] }
interface CounterPoint extends Span { mean: number; min: number; max: number }

/** A table of `unspool report`, for the whole run. Each cell has its text and its sort key. */
interface Report {
  view: string;
  first: boolean;
  layout: "table" | "fields" | "lines";
  title: string;
  note: string;
  columns: string[];
  rows: [string, number | null][][];
  cut: boolean;
}

/** The JSON in the page. Rows are arrays, and their texts are indexes into `strings`. */
interface RawTotals { cells: number[][]; whole?: number[][] }
interface RawRun {
  title: string;
  command: string;
  duration: number;
  facts: string[][];
  warnings: string[][];
  caveats: string[][];
  empty: string[][];
  findings: string[][];
  summarised: string[];
  otherThreads: number | null;
  spinning: number[][];
  reports: Report[];
  strings: string[];
  threads: number[][];
  waits: number[][];
  marks: number[][];
  samples: number[][];
  path: number[][];
  frames: number[][];
  nodes: number[];
  counters: { name: string; unit: string; points: number[][] }[];
  totals: Record<"states" | "profile" | "switches" | "waits" | "idle" | "locks" | "syscalls" |
    "marks" | "calls", RawTotals>;
}

type Run = ReturnType<typeof import("./run.js").decodeRun>;
type Stacks = import("./stacks.js").StackTree;
type Scope = import("./scope.js").Selected;

/** Time in one state on one stack. */
interface Share { thread: number; state: string; stack: number; total: number }

interface Column<Row> {
  title: string;
  /** What it sorts by. */
  value(row: Row): string | number;
  show?(row: Row): string | Node;
  numeric?: boolean;
  /** Draws a bar, and is what the table is first sorted by. */
  main?: boolean;
}

interface TableSpec<Row> {
  columns: Column<Row>[];
  rows(): Row[];
  note?(): string;
  /** Makes the first cell a button. What it returns is shown under the row. */
  activate?(row: Row): Node | void;
  pressed?(row: Row): boolean;
}

interface Tab { title: string; create(): { element: HTMLElement; refresh(): void } }

/** One thread's place in the timeline. */
interface TimelineRow { thread: Thread; top: number; band: number; height: number }

interface FlameNode {
  function: number;
  parent: FlameNode | null;
  total: number;
  /** The total by group of states. */
  groups: Float64Array;
  /** Pairs of stack nodes: where the walk is, and whose time it carries. */
  members: number[];
  children: FlameNode[] | null;
}
