// What passes between the page and the server: see scene.rs, reply.rs, picture.rs and wiring.rs.

type Pair = [number, number];
type Angle = { azimuth: number; elevation: number };

interface Scene {
  view: string;
  formula: string;
  at: Record<string, number>;
  x: Pair | null;
  y: Pair | null;
  angle: Angle | null;
  log_x: boolean;
  log_y: boolean;
  difference: string;
  h: number;
  methods: string[];
  rate: number;
  beta: number;
  iterations: number;
  step: number | null;
  surface: boolean;
  extrema: boolean;
  rows: string;
  file: string;
  sigma: string;
  refit: boolean;
  bands: boolean;
  noise: string;
  weights: string;
  level: number;
  intervals: string;
  derive: string;
  predict: string;
  inverse: string;
  rivals: string;
  nested: boolean;
  pattern: string;
  units: number;
  activation: string;
  seed: number;
}

type Room = {
  width: number;
  height: number;
  theme: string;
  backdrops: string[];
  thumbnail?: true;
  turning?: boolean;
};
type Fault = { message: string; help?: string | null; span?: Pair | null };
type Outcome<T = Reply> = { reply: T } | { fault: Fault };

interface Reply {
  maths: string[];
  pictures: Picture[];
  caption: string;
  notes: string[];
  knobs: { name: string; value: number; range: Pair }[];
  sections: Section[];
  commands: string[];
  last: number;
  columns: string[];
  wiring: Wiring | null;
}

type Scale = { range: Pair; scale: string };

interface Picture {
  title: string;
  key: string;
  backdrop: string | null;
  marks: string;
  legend: { label: string; shape: string | { marker: string }; colour: number[] }[];
  rect: { left: number; top: number; width: number; height: number };
  x: Scale;
  y: Scale;
  angle: Angle | null;
  grip: { kind: "point"; names: string[] } | { kind: "none" | "angle" | "h" | "step" };
}

type Section = { title: string } & (
  | { kind: "table"; rows: string[][]; current: number | null }
  | { kind: "text"; text: string }
  | { kind: "working"; lines: { depth: number; mathml: string; rule: string }[] }
);

type Part = { name: string; value: number | null; gradient: number | null };

interface Wiring {
  layers: Part[][];
  wires: { from: string; to: string; weight: Part | null }[];
  side: number;
}
