// What the pages' kit asks of those who use it.

interface AddressPart {
  read(): string;
  write(value: string): void;
  /** It changes in many small steps. */
  gradual?: boolean;
}

interface Column<Row> {
  title: string;
  /** What it sorts by. */
  value(row: Row): string | number;
  show?(row: Row): string | Node;
  decorate?(cell: HTMLElement, row: Row): void;
  numeric?: boolean;
  /** Draws a bar, and is what the table is first sorted by. */
  main?: boolean;
}

interface TableSpec<Row> {
  /** Names its order and its filter in the address. */
  key?: string;
  columns: Column<Row>[];
  rows(): Row[];
  note?(): string;
  tone?(row: Row): string;
  /** Makes the first cell a button. What it returns is shown under the row. */
  activate?(row: Row): Node | void;
  pressed?(row: Row): boolean;
}

/** A section as output/table/page.c writes it. A cell is text, or a number's text and value. */
interface Section {
  view: string;
  first: boolean;
  layout: "table" | "fields" | "lines";
  title: string;
  note: string;
  columns: { title: string; signed: boolean }[];
  rows: (string | [string, number])[][];
  leftOut: number;
}

interface FlameFrame<Self> {
  /** Tells it from its siblings, in the address. */
  id: number;
  parent: Self | null;
  /** Its width. */
  total: number;
}

interface FlameSource<Item> {
  root: Item;
  /** Widest first. */
  childrenOf(frame: Item): Item[];
  nameOf(frame: Item): string;
  describe(frame: Item): string[];
  paint(element: HTMLElement, frame: Item): void;
  /** What the frames with such names come to, in words; "" if there is none. */
  measure(matches: (name: string) => boolean): string;
  explainNoMatch?(matches: (name: string) => boolean): string;
}
