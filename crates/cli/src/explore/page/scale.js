// Between a value and how far it lies along an axis or a slider.

/**
 * @param {Scale} along
 * @param {number} value
 */
export function shareOf({ range: [low, high], scale }, value) {
  if (scale === "log") return Math.log(value / low) / Math.log(high / low);
  return (value - low) / (high - low);
}

/**
 * The value at `share`, with no more digits than a hand can choose.
 * @param {Scale} along
 * @param {number} share
 */
export function valueAt({ range: [low, high], scale }, share) {
  const within = Math.min(Math.max(share, 0), 1);
  if (scale === "log") return Number((low * (high / low) ** within).toPrecision(2));
  const value = low + (high - low) * within;
  return scale === "count" ? Math.round(value) : tidy(value, high - low);
}

/**
 * `value` to about a thousandth of `span`.
 * @param {number} value
 * @param {number} span
 */
export function tidy(value, span) {
  const unit = 10 ** Math.floor(Math.log10(span / 300));
  return Number((Math.round(value / unit) * unit).toPrecision(15));
}
