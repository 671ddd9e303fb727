// Axes: from values to pixels, and round numbers to label them with.

// An axis spans at least this share of its values, so that a steady kernel looks steady.
const LEAST_SPAN = 0.1;
// Outliers further than this above the median would flatten all else on a linear axis.
const WIDEST_LINEAR = 12;
// How many widths of the middle values away from them a value still counts among the bulk.
const BULK_REACH = 3;

function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

function roundStep(span, count) {
  const power = 10 ** Math.floor(Math.log10(span / count));
  return power * [1, 2, 5, 10].find((factor) => span / (power * factor) <= count);
}

function multiples(step, low, high) {
  const values = [];
  for (let i = Math.ceil(low / step); i * step <= high && values.length < 50; i++)
    values.push(i * step);
  return values;
}

function linearScale(low, high, start, end) {
  const scale = (value) => start + ((value - low) / (high - low)) * (end - start);
  scale.invert = (pixel) => low + ((pixel - start) / (end - start)) * (high - low);
  // Each tick is {value, text}. Steps of time are round in the unit in which they are shown.
  scale.ticks = (count, unit) => {
    const size = unit === "ns" ? timeUnit(high)[1] : 1;
    const step = Math.max(unit === "%" ? 0 : 1, roundStep((high - low) / size, count) * size);
    const label = (value) =>
      unit === "ns" ? formatTick(value, step, high) : formatValue(value, unit);
    return multiples(step, low, high).map((value) => ({ value, text: label(value) }));
  };
  return scale;
}

// For durations. Those under `low`, zeros among them, lie on the edge.
function logScale(low, high, start, end) {
  const inner = linearScale(Math.log10(low), Math.log10(high), start, end);
  const scale = (value) => inner(Math.log10(Math.max(value, low)));
  scale.ticks = (count) => {
    if (high < low * 8) return linearScale(low, high, start, end).ticks(count, "ns");
    const decades = Math.log10(high / low);
    const factors = decades * 3 <= count ? [1, 2, 5] : decades * 2 <= count ? [1, 3] : [1];
    return multiples(Math.ceil(decades / count), Math.log10(low) - 1, Math.log10(high))
      .flatMap((exponent) => factors.map((factor) => factor * 10 ** exponent))
      .filter((value) => value >= low && value <= high)
      .map((value) => ({ value, text: formatTick(value, value) }));
  };
  return scale;
}

// The vertical scale that suits the values.
function valueScale(values, unit, bottom, top) {
  const sorted = Float64Array.from(values.length ? values : [0]).sort();
  const [low, median, high] = [sorted[0], sorted[sorted.length >> 1], sorted[sorted.length - 1]];
  if (unit === "ns" && median > 0 && high > median * WIDEST_LINEAR) {
    return logScale(Math.max(low, median / 100) / 1.3, high * 1.3, bottom, top);
  }
  const span = Math.max(high - low, high * LEAST_SPAN, 1) * 1.12;
  const from = Math.max(0, (low + high - span) / 2);
  return linearScale(from, from + span, bottom, top);
}

// The values that are not far from the middle ones, nor from those that must show.
function bulkOf(values, mustShow) {
  const sorted = Float64Array.from(values).sort();
  const core = [
    ...[0.2, 0.8].map((share) => sorted[Math.floor(share * sorted.length)]),
    ...mustShow,
  ];
  const [low, high] = [Math.min(...core), Math.max(...core)];
  const reach = BULK_REACH * Math.max(high - low, high * LEAST_SPAN);
  return values.filter((value) => value >= low - reach && value <= high + reach);
}

// For a low panel: two ticks where there are two to be had, since one gives no sense of scale.
function sparseTicks(scale, unit) {
  const ticks = scale.ticks(5, unit);
  return ticks.length > 2 ? [ticks[0], ticks[ticks.length - 1]] : ticks;
}
