// The gallery's problems.

import { COMPOUNDS, DECAY, PEAKS, PHOTONS, SINE, STANDARDS } from "./samples.js";

/** @typedef {Partial<Scene> & { title: string, hint: string }} Example */

const WAVY = "sin(3w) + 0.1w^2 + 1.5";

/** @type {{ heading: string, view: string, examples: Example[] }[]} */
export const SHELVES = [
  {
    heading: "Slopes: which way is down?",
    view: "slope",
    examples: [
      {
        title: "A cubic",
        hint: "Shrink h, and the secant becomes the tangent.",
        formula: "x^3 - 3x^2 - 2x",
        x: [-2.2, 4.4],
        y: [-17, 11],
        at: { x: 2 },
      },
      {
        title: "A straight line",
        hint: "Height by age has one slope everywhere.",
        formula: "10x + 30",
        x: [0, 8],
        difference: "exact",
        at: { x: 2 },
      },
      {
        title: "The chain rule",
        hint: "The outer slope times the inner slope.",
        formula: "u = 2x + 1; u^2",
        at: { x: 1 },
      },
      {
        title: "Ripples",
        hint: "The derivative is zero at each crest and trough.",
        formula: WAVY,
        at: { w: 1 },
        h: 0.4,
      },
      {
        title: "Partial derivatives",
        hint: "One slope for each variable.",
        formula: "x^2 + 3y",
        at: { x: 2, y: 1 },
      },
      {
        title: "A bowl",
        hint: "The gradient points straight uphill.",
        formula: "w1^2 + w2^2 + 6",
        at: { w1: -1, w2: 1 },
      },
      {
        title: "A tangent plane",
        hint: "Drag the point, and turn the surface.",
        formula: "5 + sin(1.5w1) - 2w2",
        x: [-3, 3],
        y: [-1.5, 1.5],
        at: { w1: 0, w2: 0 },
      },
      {
        title: "One neuron",
        hint: "Back-propagation, one part at a time.",
        formula: "h = relu(x*w + b); (h - t)^2",
        at: { x: 2, w: 1.5, b: -1, t: 5 },
      },
    ],
  },
  {
    heading: "Descents: following the slope",
    view: "descent",
    examples: [
      {
        title: "Rosenbrock's valley",
        hint: "Easy to reach, and hard to follow.",
        formula: "(1 - x)^2 + 100(y - x^2)^2",
        at: { x: -1.2, y: 1.9 },
        x: [-2, 2],
        y: [-1, 3],
        methods: ["gd", "momentum", "newton"],
        rate: 0.001,
        iterations: 600,
      },
      {
        title: "A saddle",
        hint: "Which optimiser finds the way off first?",
        formula: "x^2 - y^2 + y^4/4",
        angle: { azimuth: 14, elevation: 42 },
        at: { x: -1.6, y: 0.01 },
        x: [-2, 2],
        y: [-2, 2],
        iterations: 120,
        beta: 0.8,
        surface: true,
      },
      {
        title: "A parabola",
        hint: "Take the steps one at a time.",
        formula: "x^2 - 4x + 2",
        at: { x: 5 },
        methods: ["gd"],
        rate: 0.15,
        iterations: 12,
      },
      {
        title: "Too large a rate",
        hint: "Each step overshoots. Lower the rate.",
        formula: "(w - 3)^2",
        at: { w: 5 },
        x: [-3, 9],
        y: [-2, 36],
        methods: ["gd"],
        rate: 1.1,
        iterations: 6,
      },
      {
        title: "Momentum",
        hint: "A heavy ball arrives sooner, and rolls on past.",
        formula: "(w - 3)^2",
        at: { w: 5 },
        methods: ["gd", "momentum"],
        rate: 0.1,
        iterations: 60,
      },
      {
        title: "Steps of one size",
        hint: "Sign descent asks only which way is down.",
        formula: "x^4 - 3x + 4",
        at: { x: 0 },
        methods: ["sign"],
        rate: 0.01,
        iterations: 90,
      },
      {
        title: "Local minima",
        hint: "Where you end depends on where you start.",
        formula: WAVY,
        at: { w: 6.6 },
        x: [-7.5, 7.5],
        y: [-0.5, 8],
        methods: ["gd", "momentum"],
        beta: 0.95,
        extrema: true,
      },
      {
        title: "Himmelblau's function",
        hint: "Four minima, four saddles and a summit.",
        formula: "(x^2 + y - 11)^2 + (x + y^2 - 7)^2",
        at: { x: -0.6, y: -0.7 },
        x: [-5, 5],
        y: [-5, 5],
        methods: ["gd", "momentum"],
        rate: 0.005,
        beta: 0.8,
        iterations: 100,
        extrema: true,
      },
      {
        title: "The six-hump camel",
        hint: "Six minima, of which two are the lowest.",
        formula: "(4 - 2.1x^2 + x^4/3)*x^2 + x*y + (4y^2 - 4)*y^2",
        at: { x: 1.9, y: 1.1 },
        x: [-2.1, 2.1],
        y: [-1.3, 1.3],
        rate: 0.02,
        extrema: true,
      },
      {
        title: "A loss over data",
        hint: "Fitting is descent on the squared error.",
        formula: "mean((y - a*sin(x))^2)",
        rows: SINE,
        at: { a: 1 },
        methods: ["gd"],
        rate: 0.3,
        iterations: 20,
      },
    ],
  },
  {
    heading: "Fits: a model for data",
    view: "fit",
    examples: [
      {
        title: "A decay",
        hint: "Counts with error bars, and no starting values.",
        formula: "counts ~ a*exp(-t/tau) + c",
        rows: DECAY,
        sigma: "error",
      },
      {
        title: "The height of a sine",
        hint: "Drag a, and watch the residuals.",
        formula: "y ~ a*sin(x)",
        rows: SINE,
      },
      {
        title: "Two peaks",
        hint: "Define a shape once, and use it twice.",
        formula:
          "peak(a, m, s) = a*exp(-((nm - m)/s)^2);\nsignal ~ peak(a1, m1, s1) + peak(a2, m2, s2) + c",
        rows: PEAKS,
      },
    ],
  },
  {
    heading: "In the lab: the whole analysis",
    view: "fit",
    examples: [
      {
        title: "Dose and response",
        hint: "One shape, with a potency for each compound.",
        formula: "effect ~ doseresponse(dose, bottom, top, ec50[compound], slope)",
        rows: COMPOUNDS,
        log_x: true,
        intervals: "profile",
      },
      {
        title: "A spectrum",
        hint: "The ratio of two peaks' areas, with its error.",
        formula: "signal ~ gauss(nm, h1, c1, s1) + gauss(nm, h2, c2, s2) + base",
        rows: PEAKS,
        derive: "ratio = h1*s1/(h2*s2)",
      },
      {
        title: "Counting photons",
        hint: "Few counts need Poisson noise. Try normal, and compare.",
        formula: "counts ~ a*exp(-ns/tau) + b",
        rows: PHOTONS,
        noise: "poisson",
      },
      {
        title: "A calibration",
        hint: "Set two outliers aside, and read off an unknown.",
        formula: "absorbance ~ a + b*conc",
        rows: STANDARDS,
        noise: "robust",
        inverse: "absorbance=0.4",
      },
    ],
  },
  {
    heading: "Networks: many slopes at once",
    view: "network",
    examples: [
      { title: "Two crescents", hint: "Four units learn to bend a boundary.", iterations: 300 },
      {
        title: "A ring",
        hint: "How few units can enclose the middle?",
        pattern: "ring",
        activation: "relu",
        units: 5,
        iterations: 300,
      },
    ],
  },
];

/**
 * @param {string} view
 * @returns {Partial<Scene>}
 */
export function firstExample(view) {
  const { title, hint, ...scene } = SHELVES.find((shelf) => shelf.view === view)?.examples[0] ?? {};
  return { view, ...scene };
}
