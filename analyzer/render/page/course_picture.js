// Draws panels on one horizontal axis: a kernel over time, and the evidence below it.
//
// A chart has:
//   name, unit   of the picture, and of its horizontal axis
//   panels       {name, unit, series, thinned, focus, levels, rings}, the main one first
//   bands        intervals [from, until] to shade
//   markers      {x, text}
// and in a panel:
//   series       {name, kind, points: [[x, value]], joined}
//   focus        values; the axis then fits those and the bulk, and the rest lie on its edge
//   levels       {from, until, value, kind, text}
//   rings        points to circle
//
// A frame is the part in view: {from, until, x, fitsBulk}, where x is its scale.

const COURSE = { left: 58, right: 6, top: 18, main: 178, panel: 42, between: 24, axis: 22 };
const CROWD = 400; // from so many points on, dots are small

function panelBottom(index) {
  return COURSE.top + COURSE.main + index * (COURSE.between + COURSE.panel);
}

function inFrame(frame, at) {
  return at >= frame.from && at <= frame.until;
}

function clippedX(frame, at) {
  return frame.x(clamp(at, frame.from, frame.until));
}

// A line is carried to the edges of the frame, between the samples on either side.
function visiblePoints({ points, joined }, frame) {
  const inside = points.filter(([at]) => inFrame(frame, at));
  const crossing = (edge) => {
    const next = points.findIndex(([at]) => at > edge);
    if (next <= 0) return [];
    const [[x0, y0], [x1, y1]] = [points[next - 1], points[next]];
    return [[edge, y0 + ((y1 - y0) * (edge - x0)) / (x1 - x0)]];
  };
  return joined ? [...crossing(frame.from), ...inside, ...crossing(frame.until)] : inside;
}

function drawSeries({ kind, joined }, pixels, isCrowded) {
  if (pixels.length === 0) return null;
  if (joined) return svg("path", { class: `line ${kind}`, d: pathThrough(pixels) });
  const d = pixels.map((pixel) => pathThrough([pixel])).join("");
  return svg("path", { class: `dots ${kind}`, d, "stroke-width": isCrowded ? 2.5 : 4.5 });
}

// Thinning favours the extremes, which alone would look like two modes. This fills in between.
function drawEnvelope(pixels) {
  const columns = new Map();
  for (const [x, y] of pixels) {
    const column = Math.round(x) + 0.5;
    const [top, bottom] = columns.get(column) ?? [y, y];
    columns.set(column, [Math.min(top, y), Math.max(bottom, y)]);
  }
  const strokes = [...columns].map(([x, ends]) => pathThrough(ends.map((y) => [x, y])));
  return svg("path", { class: "envelope", d: strokes.join("") });
}

// Arrowheads on the edge, for the pixels that lie beyond it.
function drawStrays(pixels, top, bottom) {
  const arrowheads = pixels
    .filter(([, y]) => y < top || y > bottom)
    .map(([x, y]) => `M${x - 4} ${y < top ? top : bottom}h8l-4 ${y < top ? -6 : 6}z`);
  return arrowheads.length > 0 && svg("path", { class: "strays", d: arrowheads.join("") });
}

function drawLevel({ from, until, value, kind = "", text }, frame, y) {
  const [left, right] = [clippedX(frame, from), clippedX(frame, until)];
  return [
    segment(`level ${kind}`, left, y(value), right, y(value)),
    text && caption(right, y(value) - 4, "end", text),
  ];
}

// The unit of an evidence panel is in its name.
function drawGrid(panel, isMain, y, right) {
  const ticks = isMain ? y.ticks(6, panel.unit) : sparseTicks(y, panel.unit);
  return ticks.map(({ value, text }) => [
    segment("gridline", COURSE.left, y(value), right, y(value)),
    caption(COURSE.left - 6, y(value) + 4, "end", panel.unit === "ns" ? text : value),
  ]);
}

function drawPanel(panel, index, frame) {
  const bottom = panelBottom(index);
  const top = bottom - (index ? COURSE.panel : COURSE.main);
  const right = frame.x(frame.until);
  const shown = panel.series.map((series) => visiblePoints(series, frame));
  const rings = (panel.rings ?? []).filter(([at]) => inFrame(frame, at));
  const levels = (panel.levels ?? []).filter((l) => l.from < frame.until && l.until > frame.from);
  const values = [...shown.flat(), ...rings].map(([, value]) => value);
  values.push(...levels.map(({ value }) => value));

  const fitted = panel.focus && frame.fitsBulk ? bulkOf(values, panel.focus) : values;
  const y = valueScale(fitted, panel.unit, bottom, top);
  const exact = ([at, value]) => [frame.x(at), y(value)];
  const pinned = ([at, value]) => [frame.x(at), clamp(y(value), top, bottom)];
  return svg("g", { class: "panel" }, [
    drawGrid(panel, index === 0, y, right),
    segment("axis", COURSE.left, bottom, right, bottom),
    panel.thinned && drawEnvelope(shown.flat().map(pinned)),
    panel.series.map((one, i) => drawSeries(one, shown[i].map(pinned), values.length > CROWD)),
    drawStrays(shown.flat().map(exact), top, bottom),
    levels.map((level) => drawLevel(level, frame, y)),
    rings.map(pinned).map(([cx, cy]) => svg("circle", { class: "ring", cx, cy, r: 5 })),
    index > 0 && caption(COURSE.left, top - 4, "start", panel.name, "panel-name evidence"),
  ]);
}

// The labels of a change's two ends point away from each other, where there is room.
function drawMarkers(markers, frame, floor) {
  const room = 110;
  return markers.map(({ x: at, text }, index) => {
    if (!inFrame(frame, at)) return null;
    const x = frame.x(at);
    const leftward = markers.length > 1 && index === 0 ? x > room : x > frame.x(frame.until) - room;
    const [offset, anchor] = leftward ? [-5, "end"] : [5, "start"];
    return [
      segment("marker", x, COURSE.top - 14, x, floor),
      caption(x + offset, COURSE.top - 5, anchor, text, "marker-label"),
    ];
  });
}

// A strip through all the panels.
function drawStrip(kind, chart, frame, [from, until]) {
  const [left, right] = [clippedX(frame, from), clippedX(frame, until)];
  const height = panelBottom(chart.panels.length - 1) - COURSE.top;
  const width = Math.max(right - left, 1);
  return svg("rect", { class: kind, x: left, y: COURSE.top, width, height });
}

function drawCourse(chart, frame, width) {
  const floor = panelBottom(chart.panels.length - 1);
  return svg("svg", { width, height: floor + COURSE.axis, role: "img", "aria-label": chart.name }, [
    (chart.bands ?? [])
      .filter(([from, until]) => from <= frame.until && until >= frame.from)
      .map((band) => drawStrip("band", chart, frame, band)),
    drawMarkers(chart.markers ?? [], frame, floor),
    chart.panels.map((panel, index) => drawPanel(panel, index, frame)),
    horizontalAxis(frame.x, frame.x.ticks(width / 85, chart.unit), floor, width),
  ]);
}
