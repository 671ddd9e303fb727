// Panels on one horizontal axis, with zoom: a kernel over time, and the evidence below it.
//
// A panel is {name, unit, series, thinned, focus}; a series is {name, kind, points: [[x, value]], joined}.
// With `focus`, a list of values, the axis fits those and the bulk, and the rest lie on its edge.
// `band` is the interval [from, until] of a change. `markers` are {x, text}, `levels` are
// {from, until, value, kind} and `rings` are [x, value]; the last two belong to the first panel.

const COURSE = { left: 58, right: 6, top: 18, main: 178, panel: 42, between: 24, axis: 22 };
const DEEPEST_ZOOM = 1e-5;

function arrowhead(x, y, towardY) {
  return `M${x - 4} ${y}h8l-4 ${towardY < y ? -6 : 6}z`;
}

function panelBottom(index) {
  return COURSE.top + COURSE.main + index * (COURSE.between + COURSE.panel);
}

function courseChart({ name, range, unit, panels, band, markers = [], levels = [], rings = [], zoomHint }) {
  const whole = [range[0], Math.max(range[1], range[0] + 1)];
  const bottoms = panels.map((_, i) => panelBottom(i));
  const tops = bottoms.map((bottom, i) => bottom - (i ? COURSE.panel : COURSE.main));
  const floor = bottoms[bottoms.length - 1];
  const readout = html("div", { class: "readout" });
  const reset = control("Reset", "Show the whole run", () => zoomTo(...whole));
  const showAll = control("Show extremes", "Fit the axis to all launches, or to most", toggleExtremes);
  const canvas = canvasFor(draw);
  let view, x, cursor, selection;
  let dragStart = null;
  let fitsBulk = true;

  const inView = (value) => value >= view[0] && value <= view[1];
  const clipped = (value) => x(Math.min(Math.max(value, view[0]), view[1]));
  const formatX = (value) => (unit === "ns" ? formatTick(value, (view[1] - view[0]) / 500, view[1]) : formatValue(value, unit));

  function zoomTo(from, until) {
    const length = whole[1] - whole[0];
    const span = Math.min(length, Math.max(until - from, length * DEEPEST_ZOOM));
    const start = Math.max(whole[0], Math.min(from, whole[1] - span));
    view = [start, start + span];
    reset.disabled = span === length;
    canvas.redraw();
    rest();
  }

  function zoomBy(factor, centre = (view[0] + view[1]) / 2) {
    zoomTo(...view.map((edge) => centre + (edge - centre) * factor));
  }

  function toggleExtremes() {
    fitsBulk = !fitsBulk;
    showAll.textContent = fitsBulk ? "Show extremes" : "Fit the bulk";
    canvas.redraw();
  }

  function pan(share) {
    zoomTo(...view.map((edge) => edge + (view[1] - view[0]) * share));
  }

  function rest() {
    const thinning = panels[0].thinned ? " Each slice of time shows its lowest, its highest and a typical launch." : "";
    readout.textContent = reset.disabled ? `Drag to zoom.${thinning}` : (zoomHint?.(...view.map(formatX)) ?? "");
  }

  // A line is carried to the edges of the view, between the samples on either side.
  function visiblePoints({ points, joined }) {
    const inside = points.filter(([at]) => inView(at));
    if (!joined) return inside;
    const [first, last] = view.map((edge) => {
      const next = points.findIndex(([at]) => at > edge);
      if (next <= 0) return [];
      const [[x0, y0], [x1, y1]] = [points[next - 1], points[next]];
      return [[edge, y0 + ((y1 - y0) * (edge - x0)) / (x1 - x0)]];
    });
    return [...first, ...inside, ...last];
  }

  function drawSeries({ kind, joined }, points, y) {
    const pixels = points.map(([at, value]) => [x(at), y(value)]);
    if (pixels.length === 0) return null;
    if (joined) return svg("path", { class: `line ${kind}`, d: pathThrough(pixels) });
    const d = pixels.map((pixel) => pathThrough([pixel])).join("");
    return svg("path", { class: `dots ${kind}`, d, "stroke-width": pixels.length > 400 ? 2.5 : 4.5 });
  }

  // Thinning favours the extremes, which alone would look like two modes. This fills in between.
  function envelope(points, y) {
    const columns = new Map();
    for (const [at, value] of points) {
      const column = Math.round(x(at));
      const [low, high] = columns.get(column) ?? [value, value];
      columns.set(column, [Math.min(low, value), Math.max(high, value)]);
    }
    return [...columns].map(([column, ends]) => pathThrough(ends.map((value) => [column + 0.5, y(value)]))).join("");
  }

  function drawPanel(panel, index, right) {
    const shown = panel.series.map(visiblePoints);
    const ownLevels = index ? [] : levels.filter(({ from, until }) => from < view[1] && until > view[0]);
    const ownRings = index ? [] : rings.filter(([at]) => inView(at));
    const values = [...shown.flat(), ...ownRings].map(([, value]) => value).concat(ownLevels.map(({ value }) => value));
    const fitted = panel.focus && fitsBulk ? bulkOf(values, panel.focus) : values;
    const scale = valueScale(fitted, panel.unit, bottoms[index], tops[index]);
    const y = (value) => Math.min(Math.max(scale(value), tops[index]), bottoms[index]);
    const strays = shown.flat().filter(([, value]) => y(value) !== scale(value));
    if (panel.focus && fitsBulk) showAll.hidden = strays.length === 0;
    return svg("g", { class: "panel" },
      scale.ticks(index ? 3 : 6, panel.unit).map(({ value, text }) => [
        segment("gridline", COURSE.left, y(value), right, y(value)),
        caption(COURSE.left - 6, y(value) + 4, "end", index ? text.replace(/ MHz| W| °C/, "") : text)]),
      segment("axis", COURSE.left, bottoms[index], right, bottoms[index]),
      panel.thinned && svg("path", { class: "envelope", d: envelope(shown.flat(), y) }),
      panel.series.map((series, i) => drawSeries(series, shown[i], y)),
      strays.length > 0 && svg("path", { class: "strays", d: strays.map(([at, value]) => arrowhead(x(at), y(value), scale(value))).join("") }),
      ownLevels.map(({ from, until, value, kind = "" }) => segment(`level ${kind}`, clipped(from), y(value), clipped(until), y(value))),
      ownRings.map(([at, value]) => svg("circle", { class: "ring", cx: x(at), cy: y(value), r: 5 })),
      index > 0 && caption(COURSE.left, tops[index] - 4, "start", panel.name, "panel-name evidence"));
  }

  // The labels of a change's two ends point away from each other.
  function drawMarker({ x: at, text }, index, width) {
    const leftward = markers.length > 1 && index === 0 ? x(at) > 110 : x(at) > width - 110;
    return inView(at) && [
      segment("marker", x(at), COURSE.top - 14, x(at), floor),
      caption(x(at) + (leftward ? -5 : 5), COURSE.top - 5, leftward ? "end" : "start", text, "marker-label")];
  }

  function draw(width) {
    const right = width - COURSE.right;
    const area = { y: COURSE.top, height: floor - COURSE.top };
    x = linearScale(...view, COURSE.left, right);
    cursor = segment("cursor", -1, COURSE.top, -1, floor);
    selection = svg("rect", { class: "selection", width: 0, ...area });
    return svg("svg", { width, height: floor + COURSE.axis, role: "img", "aria-label": name },
      band && svg("rect", { class: "band", x: clipped(band[0]), width: clipped(band[1]) - clipped(band[0]), ...area }),
      markers.map((marker, index) => drawMarker(marker, index, width)),
      panels.map((panel, index) => drawPanel(panel, index, right)),
      horizontalAxis(x, x.ticks(width / 85, unit), floor, width),
      cursor,
      selection);
  }

  function valueAt(event) {
    const pixel = event.clientX - canvas.element.getBoundingClientRect().left;
    return Math.min(Math.max(x.invert(pixel), view[0]), view[1]);
  }

  // Of the points within a few pixels the highest, since that is the one people aim at.
  function reading(points, at, isMain) {
    const near = isMain ? points.filter(([time]) => Math.abs(x(time) - x(at)) < 3) : [];
    if (near.length > 0) return Math.max(...near.map(([, value]) => value));
    return points.reduce((best, point) => (Math.abs(point[0] - at) < Math.abs(best[0] - at) ? point : best))[1];
  }

  function describe(at) {
    const parts = panels.flatMap((panel, index) => {
      const sets = panel.series[0].joined ? panel.series : [{ name: panel.name, points: panel.series.flatMap((s) => s.points) }];
      return sets.filter(({ points }) => points.length > 0)
        .map((set) => `${set.name} ${formatValue(reading(set.points, at, index === 0), panel.unit)}`);
    });
    return `At ${formatX(at)}: ${parts.join(", ")}`;
  }

  fill(canvas.element, {
    tabindex: 0,
    onpointerdown(event) {
      if (event.button !== 0) return;
      dragStart = valueAt(event);
      canvas.element.setPointerCapture(event.pointerId);
    },
    onpointermove(event) {
      const at = valueAt(event);
      fill(cursor, { x1: x(at), x2: x(at) }, []);
      if (dragStart != null) fill(selection, { x: x(Math.min(at, dragStart)), width: Math.abs(x(at) - x(dragStart)) }, []);
      readout.textContent = describe(at);
    },
    onpointerup(event) {
      const ends = [dragStart ?? valueAt(event), valueAt(event)].sort((a, b) => a - b);
      dragStart = null;
      if (x(ends[1]) - x(ends[0]) > 4) zoomTo(...ends);
      else fill(selection, { width: 0 }, []);
    },
    onpointerleave() {
      dragStart = null;
      fill(cursor, { x1: -1, x2: -1 }, []);
      fill(selection, { width: 0 }, []);
      rest();
    },
    ondblclick: () => zoomTo(...whole),
    onwheel(event) {
      if (!event.ctrlKey) return;
      event.preventDefault();
      zoomBy(event.deltaY > 0 ? 1.25 : 0.8, valueAt(event));
    },
    onkeydown(event) {
      if (event.key === "ArrowLeft" || event.key === "ArrowRight") pan(event.key === "ArrowLeft" ? -0.25 : 0.25);
    },
  }, []);

  showAll.hidden = true;
  zoomTo(...whole);
  const keys = panels[0].series.length > 1 ? panels[0].series : [];
  return html("figure", { class: "course" },
    html("figcaption", {},
      html("span", { class: "name" }, name, keys.map((series) => html("span", { class: `key ${series.kind}` }, series.name))),
      html("span", { class: "zoom" },
        showAll,
        control("+", "Zoom in", () => zoomBy(0.5, reset.disabled ? markers[0]?.x : undefined)),
        control("−", "Zoom out", () => zoomBy(2)),
        reset)),
    canvas.element,
    readout);
}
