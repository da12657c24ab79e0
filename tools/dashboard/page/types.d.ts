// What the server sends, and the little that the page uses of dygraphs.

interface LiveNode {
  name: string;
  cluster: string;
  state: string;
  pause: string;
  cpus: number;
  gpus: number;
  busy_gpus: number;
  roles: string;
  price: number;
  busy: number;
  bidders: number;
}

interface Move {
  node: string;
  cluster: string;
  kind: string;
  from: string;
  count: number;
  job: string;
  time: number;
}

interface News {
  run: number;
  position: number;
  whole: boolean;
  trouble: string;
  nodes: LiveNode[];
  moves: Move[];
}

interface Cluster {
  path: string;
  parts: Map<string, Cluster>;
  /** Its own, and those of its parts too. */
  own: LiveNode[];
  nodes: LiveNode[];
  routers: string[];
  lost: number;
  cpus: number;
  busy: number;
  price: number;
}

interface Line {
  name: string;
  price: (number | null)[];
  load: (number | null)[];
}

interface Counts {
  total: number;
  queued: number;
  running: number;
  done: number;
  failed: number;
  cancelled: number;
}

interface Failure {
  reason: string;
  detail: string;
  count: number;
  example: number;
}

interface Job {
  id: number | string;
  name: string;
  home: string;
  state: string;
  tasks: Counts;
  /** Of the running tasks. */
  paused: number;
  spent: number;
  out_of_credits: boolean;
  expected_cost: number | null;
  expected_finish: number | null;
  submitted: number;
  finished: number | null;
  failures: Failure[];
}

interface Step {
  name: string;
  tasks: Counts;
  reads: number[];
  needs: number[];
}

interface Run {
  step: number;
  number: number;
  state: string;
  node: string;
  started: number;
  finished: number | null;
}

interface Tail {
  text: string;
  more_before: boolean;
  more_after: boolean;
}

interface Reservation {
  id: string;
  state: string;
  cpus: number;
  start: number;
  end: number;
  price: number;
  paid: number;
  nodes: Record<string, number>;
  backups: Record<string, number>;
}

interface ListedNode {
  name: string;
  mem: number;
  labels: Record<string, string>;
  version: string;
  arch: string;
  gpus: string[];
  yielded: number;
  owner: string;
  speed: number;
  forecast: {soon: {load: {best: number}}, stays_up_day: number} | null;
  time_left: number | null;
  gateway: {
    system: string, running: number, queued: number, limit: number, wait: number, delay: string | null,
    error: string | null
  } | null;
}

interface Account {
  name: string;
  class: string;
  balance: number;
  held: number;
  income: number;
  admin: boolean;
  revoked: boolean;
}

/** By the path under /api. */
interface Answers {
  identity: {account: string, home: string, version: string};
  chart: {step: number, end: number, parts: number, lines: Line[], mean: Line};
  nodes: ListedNode[];
  jobs: {
    counts: Record<string, number>, matching: number, page_size: number, age: number, warnings: string[],
    jobs: Job[]
  };
  job: Job & {budget: number | null, deadline: number | null, advice: string, funding: string};
  course: {
    command: string, workflow: boolean, ended: boolean, all_steps: number, tasks_a_step: number, steps: Step[],
    steps_timed: number, runs: Run[]
  };
  explanation: {summary: string, nodes: {node: string, fits: boolean, why: string, remedy: string}[]};
  output: {stderr: Tail, stdout: Tail};
  accounts: {minted: number, accounts: Account[]};
  reservations: Reservation[];
}

interface Answer<Data> {
  data?: Data;
  error?: string;
}

/** An element as it should be. */
interface Shape {
  tag: string;
  props: Record<string, any>;
  children: (Shape | string)[];
}
type Content = Shape | string | number | false | null | undefined | Content[];

declare class Dygraph {
  static PLUGINS: unknown[];
  static Plugins: {Axes: unknown, Grid: unknown};
  static dateTicker: unknown;
  constructor(element: HTMLElement, rows: (number | null)[][], options: object);
  updateOptions(options: object): void;
  destroy(): void;
}

interface Window {
  trustedTypes?: {createPolicy(name: string, rules: {createHTML(text: string): string}): unknown};
}
