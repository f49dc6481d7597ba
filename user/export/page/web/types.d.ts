// What the scripts share. Times are nanoseconds from the start of the recording.
// A thread is an index into Run.threads, a stack one into Stacks' nodes; -1 is none.

interface Span { start: number; end: number }

interface Thread extends Span {
  index: number;
  pid: number;
  tid: number;
  name: string;
  process: string;
  command: string;
  /** Tells apart processes that had the same PID. */
  processId: number;
  /** When its process got a second thread; 0 if it never did. */
  secondBorn: number;
  /** The last row may stand for all threads that have none, and `count` says how many. */
  pooled: boolean;
  count: number;
  waits: Wait[];
  /** For each wait, the length of those before it. */
  waitedBefore: number[];
  marks: Mark[];
  stalls: Stall[];
  /** As in totals/states.sql and totals/profile.sql. */
  states: Cell[];
  profile: Cell[];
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
  /** It reached its threshold. Any other was sampled, and stands for its weights. */
  listed: boolean;
  waitWeight: number;
  queueWeight: number;
  /** If it counts as a syscall. */
  syscall: string;
  /** A lock's kind and address. */
  lock: string;
}

/** `length` is all of it, even where the recording was narrowed. */
interface Stall extends Span {
  thread: number;
  length: number;
  usual: number;
  timeOfDay: string;
  doing: string;
  cause: string;
  stack: number;
  causeStack: number;
}

type Item = Wait | Mark | Stall;

/** The three times are those outside the page's waits, which leave `room`. The maps are by kind. */
interface Interval extends Span {
  room: number;
  running: number;
  runnable: number;
  waiting: number;
  listed: Map<string, number>;
  short: Map<string, number>;
}

interface Link { thread: number; name: string; state: string; stack: number }

/** As in the model's table `cause`. The one that stands for those left out has no state. */
interface Chain {
  state: string;
  stack: number;
  place: string;
  lock: string;
  links: number;
  endedBy: string;
  wakerStack: number;
  next: Link;
  cause: Link & { place: string; idle: boolean };
}

/** A thread's blocked time that one chain explains. */
interface Blame extends Span { thread: number; total: number; chain: Chain }

/** One end of an edge in the picture of who waits for whom. */
interface Party { key: string; who: string; doing: string; state: string; total: number; threads: Set<number> }
interface Edge {
  id: string;
  waiter: Party;
  cause: Party;
  total: number;
  chains: { chain: Chain; total: number; threads: Set<number> }[];
}

interface Mark extends Span { thread: number; name: string; domain: string; lane: number }
interface Sample { time: number; stack: number; weight: number }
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
  /** As in docs/runtimes.md; empty for a frame that is made up. */
  role: string;
}

interface Callee { name: string; module: string; kernel: boolean; isLock: boolean }
interface StackNodes { parent: number[]; frame: number[]; inlined: boolean[] }
/** The node that names a lock on top of a stack, and the whole run's time there. */
interface LockLeaf { lock: string; total: number; node: number }

interface TallyRow {
  name: string;
  detail: string;
  count: number;
  errors: number;
  total: number;
  max: number;
  idle: number;
}

interface Counter { name: string; unit: string; points: CounterPoint[] }
interface CounterPoint extends Span { mean: number; min: number; max: number }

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
  reports: Section[];
  phrases: string[][];
  hasAllEvents: boolean;
  chains: number[][];
  causes: number[][];
  stalls: number[][];
  strings: string[];
  threads: number[][];
  waits: number[][];
  marks: number[][];
  samples: number[][];
  path: number[][];
  frames: number[][];
  nodes: number[];
  counters: { name: string; unit: string; points: number[][] }[];
  totals: Record<"states" | "profile" | "switches" | "waits" | "ranges" | "locks" | "syscalls" |
    "marks" | "calls", RawTotals>;
}

type Run = ReturnType<typeof import("./run.js").decodeRun>;
type Stacks = import("./stacks.js").StackTree;
type Scope = import("./scope.js").Selected;
type Tallied = import("./tally.js").Tally;

/** Time in one state on one stack. */
interface Share { thread: number; state: string; stack: number; total: number; idle: boolean }

/** Takes the reader to a part of the page. */
interface Guide {
  searchFlame(name: string, weight: string): void;
  hasTable(title: string): boolean;
  openTable(title: string): void;
  openCause(edge: Edge): void;
  reveal(item: Item): void;
  findOnTimeline(name: string, tally: Tallied): void;
}

interface Tab { title: string; create(): { element: HTMLElement; refresh(): void } }

/** One thread's place in the timeline. */
interface TimelineRow { thread: Thread; top: number; band: number; height: number }

interface FlameNode {
  /** Of its function. */
  id: number;
  parent: FlameNode | null;
  total: number;
  /** The total by group of states. */
  groups: Float64Array;
  /** Pairs of stack nodes: where the walk is, and whose time it carries. */
  members: number[];
  children: FlameNode[] | null;
}
