// A course picture that can be zoomed and read with the pointer.
//
// Its chart also has a `range` [from, until], and may have a zoomHint(from, until) to show.

const DEEPEST_ZOOM = 1e-5;
const THINNING = "Each slice of time shows its lowest, its highest and a typical launch.";

// Of the points within a few pixels the highest, since that is the one people aim at.
function valueNear(points, at, x) {
  const distance = ([time]) => Math.abs(x(time) - x(at));
  const near = points.filter((point) => distance(point) < 3);
  if (near.length > 0) return Math.max(...near.map(([, value]) => value));
  return points.reduce((best, point) => (distance(point) < distance(best) ? point : best))[1];
}

// Each line has a reading of its own; a panel's dots have one between them.
function readings({ name, unit, series }, at, x) {
  const sets = series[0].joined ? series : [{ name, points: series.flatMap((s) => s.points) }];
  return sets
    .filter(({ points }) => points.length > 0)
    .map((set) => `${set.name} ${formatValue(valueNear(set.points, at, x), unit)}`);
}

class CourseChart {
  constructor(chart) {
    this.chart = chart;
    this.whole = [chart.range[0], Math.max(chart.range[1], chart.range[0] + 1)];
    this.frame = { fitsBulk: true };
    this.dragStart = null;
    this.readout = html("div", { class: "readout" });
    this.reset = control("Reset", "Show the whole run", () => this.zoomTo(...this.whole));
    this.extremes = control("", "Fit the axis to all launches, or to most", () => this.refit());
    this.extremes.hidden = true;
    this.canvas = canvasFor((width) => this.draw(width));
    this.listen();
    this.zoomTo(...this.whole);
  }

  figure() {
    const { name, panels, markers } = this.chart;
    const keys = panels[0].series.map((one) =>
      html("span", { class: `key ${one.kind}` }, one.name),
    );
    const zoomIn = () => this.zoomBy(0.5, this.reset.disabled ? markers?.[0]?.x : undefined);
    const buttons = [
      this.extremes,
      control("+", "Zoom in", zoomIn),
      control("−", "Zoom out", () => this.zoomBy(2)),
      this.reset,
    ];
    return html("figure", { class: "course" }, [
      html("figcaption", {}, [
        html("span", { class: "name" }, name, keys.length > 1 && keys),
        html("span", { class: "zoom" }, buttons),
      ]),
      this.canvas.element,
      this.readout,
    ]);
  }

  draw(width) {
    const { frame } = this;
    frame.x = linearScale(frame.from, frame.until, COURSE.left, width - COURSE.right);
    const picture = drawCourse(this.chart, frame, width);
    this.extremes.textContent = frame.fitsBulk ? "Show extremes" : "Fit the bulk";
    this.extremes.hidden = frame.fitsBulk && !picture.querySelector(".strays");
    this.overlay = picture.appendChild(svg("g"));
    return picture;
  }

  refit() {
    this.frame.fitsBulk = !this.frame.fitsBulk;
    this.canvas.redraw();
  }

  zoomTo(from, until) {
    const [first, last] = this.whole;
    const span = clamp(until - from, (last - first) * DEEPEST_ZOOM, last - first);
    this.frame.from = clamp(from, first, last - span);
    this.frame.until = this.frame.from + span;
    this.reset.disabled = span === last - first;
    this.canvas.redraw();
    this.rest();
  }

  zoomBy(factor, centre = (this.frame.from + this.frame.until) / 2) {
    const moved = (edge) => centre + (edge - centre) * factor;
    this.zoomTo(moved(this.frame.from), moved(this.frame.until));
  }

  pan(share) {
    const { from, until } = this.frame;
    this.zoomTo(from + (until - from) * share, until + (until - from) * share);
  }

  formatX(at) {
    const { from, until } = this.frame;
    if (this.chart.unit !== "ns") return formatValue(at, this.chart.unit);
    return formatTick(at, (until - from) / 500, until);
  }

  // What shows while the pointer is elsewhere.
  rest() {
    const { panels, zoomHint } = this.chart;
    const ends = [this.frame.from, this.frame.until].map((at) => this.formatX(at));
    this.dragStart = null;
    this.overlay?.replaceChildren();
    this.readout.textContent = this.reset.disabled
      ? `Drag to zoom. ${panels[0].thinned ? THINNING : ""}`
      : zoomHint?.(...ends);
  }

  positionOf(event) {
    const pixel = event.clientX - this.canvas.element.getBoundingClientRect().left;
    return clamp(this.frame.x.invert(pixel), this.frame.from, this.frame.until);
  }

  selectionTo(at) {
    return [this.dragStart ?? at, at].sort((a, b) => a - b);
  }

  point(at) {
    const values = this.chart.panels.flatMap((panel) => readings(panel, at, this.frame.x));
    const kind = this.dragStart == null ? "cursor" : "selection";
    this.overlay.replaceChildren(drawStrip(kind, this.chart, this.frame, this.selectionTo(at)));
    this.readout.textContent = `At ${this.formatX(at)}: ${values.join(", ")}`;
  }

  release(at) {
    const [from, until] = this.selectionTo(at);
    this.dragStart = null;
    if (this.frame.x(until) - this.frame.x(from) > 4) this.zoomTo(from, until);
  }

  listen() {
    const { element } = this.canvas;
    element.tabIndex = 0;
    element.onpointerdown = (event) => {
      if (event.button !== 0) return;
      this.dragStart = this.positionOf(event);
      element.setPointerCapture(event.pointerId);
    };
    element.onpointermove = (event) => this.point(this.positionOf(event));
    element.onpointerup = (event) => this.release(this.positionOf(event));
    element.onpointerleave = () => this.rest();
    element.ondblclick = () => this.zoomTo(...this.whole);
    element.onwheel = (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.zoomBy(event.deltaY > 0 ? 1.25 : 0.8, this.positionOf(event));
    };
    element.onkeydown = ({ key }) => {
      if (key === "ArrowLeft") this.pan(-0.25);
      if (key === "ArrowRight") this.pan(0.25);
    };
  }
}

function courseChart(chart) {
  return new CourseChart(chart).figure();
}
