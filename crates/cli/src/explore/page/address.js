// A scene as the fragment of the page's address. What has its default value is left out.

/** @type {Readonly<Scene>} */
export const DEFAULTS = {
  view: "gallery",
  formula: "",
  at: {},
  x: null,
  y: null,
  angle: null,
  log_x: false,
  log_y: false,
  difference: "forward",
  h: 1,
  methods: ["gd", "momentum", "adam"],
  rate: 0.05,
  beta: 0.9,
  iterations: 200,
  step: null,
  surface: false,
  extrema: false,
  rows: "",
  file: "",
  sigma: "",
  refit: false,
  bands: true,
  noise: "normal",
  weights: "",
  level: 0.95,
  intervals: "stderr",
  derive: "",
  predict: "",
  inverse: "",
  rivals: "",
  nested: false,
  pattern: "crescents",
  units: 4,
  activation: "tanh",
  seed: 0,
};

const VIEWS = ["slope", "descent", "fit", "network"];

/** @param {Partial<Scene>} scene */
export function toAddress(scene) {
  const pairs = Object.entries(scene)
    .filter(([key, value]) => JSON.stringify(value) !== JSON.stringify(Reflect.get(DEFAULTS, key)))
    .map(([key, value]) => [key, typeof value === "string" ? value : JSON.stringify(value)]);
  return `#${new URLSearchParams(pairs)}`;
}

/**
 * A value of the wrong kind is passed over. The server judges the rest.
 * @param {string} fragment
 * @returns {Scene}
 */
export function fromAddress(fragment) {
  const scene = { ...DEFAULTS };
  const given = new URLSearchParams(fragment.slice(1));
  for (const [key, usual] of Object.entries(DEFAULTS)) {
    const value = typeof usual === "string" ? given.get(key) : parsed(given.get(key));
    const fits = usual === null || usual.constructor === value?.constructor;
    if (value !== null && fits) Reflect.set(scene, key, value);
  }
  return VIEWS.includes(scene.view) ? scene : { ...DEFAULTS };
}

/** @param {string | null} text */
function parsed(text) {
  try {
    return JSON.parse(text ?? "null");
  } catch {
    return null;
  }
}
