// The charts of a finding or a kernel. `report` is the page's data, from report.js.

const METRICS = {
  duration: "Duration",
  wait: "Wait before starting",
  gap: "Device idle before a launch",
};
const EVIDENCE_PANELS = 3;

function pointsOf(curveId) {
  const { times_ns, values } = report.curves[curveId];
  return times_ns.map((time, i) => [time, values[i]]);
}

// The interval between a finding's moments, if it has a beginning or an end.
function intervalOf(finding) {
  if (!finding || finding.kind === "outliers" || finding.kind === "modes") return null;
  const begins = finding.at_launch > 0 && finding.at_ns != null;
  if (!begins && finding.until_ns == null) return null;
  return [begins ? finding.at_ns : report.from_ns, finding.until_ns ?? report.until_ns];
}

// Where the level fell, the slow launches are those outside the interval.
function isFall(finding) {
  return finding.kind === "step" && finding.ratio < 1;
}

function bandsOf(finding) {
  const interval = intervalOf(finding);
  if (!interval) return [];
  if (!isFall(finding)) return [interval];
  return [
    [report.from_ns, interval[0]],
    [interval[1], report.until_ns],
  ].filter(([from, until]) => from < until);
}

function markersOf(finding) {
  const interval = intervalOf(finding);
  if (!interval) return [];
  const [first, second] = isFall(finding) ? ["until", "from"] : ["from", "until"];
  return [
    interval[0] > report.from_ns && { x: interval[0], text: `${first} ${finding.at}` },
    finding.until_ns != null && { x: interval[1], text: `${second} ${finding.until}` },
  ].filter(Boolean);
}

function levelsOf(finding) {
  const interval = intervalOf(finding);
  if (finding?.before_ns == null) return [];
  if (finding.kind === "straggler")
    return [
      { from: report.from_ns, until: report.until_ns, value: finding.before_ns, text: "its peers" },
    ];
  return finding.kind !== "step" || !interval
    ? []
    : [
        { from: report.from_ns, until: interval[0], value: finding.before_ns },
        { from: interval[0], until: interval[1], value: finding.after_ns },
      ];
}

function ringsOf(finding) {
  const plotted = finding?.worst.filter((launch) => launch.kernel === finding.kernels[0]) ?? [];
  return plotted.map((launch) => [launch.at_ns, launch.value_ns]);
}

function histogramSets({ before, after }, finding) {
  const set = (name, kind, counts) => ({
    name: `${name}: ${counted(Math.round(sum(counts)), "launch", "launches")}`,
    kind,
    counts,
  });
  if (!before) return [set("in all", "usual", after)];
  if (finding.kind === "warmup")
    return [set("warming up", "changed", before), set("after", "usual", after)];
  const names = finding.until_ns != null ? ["before and after", "during"] : ["before", "after"];
  const kinds = isFall(finding) ? ["changed", "usual"] : ["usual", "changed"];
  return [before, after].map((counts, i) => set(names[i], kinds[i], counts));
}

function evidencePanel(curveId) {
  const { name, unit } = report.curves[curveId];
  const series = [{ name, kind: "evidence", points: pointsOf(curveId), joined: true }];
  return { name: unit ? `${name}, ${unit === "C" ? "°C" : unit}` : name, unit, series };
}

// Tells the launches that a finding is about from the others, by their time or their length.
function launchSeries(points, finding, bands) {
  const slowFrom =
    finding?.kind === "outliers" && Math.sqrt(Math.max(finding.before_ns, 1) * finding.after_ns);
  const isAffected = ([time, value]) =>
    slowFrom ? value >= slowFrom : bands.some(([from, until]) => time >= from && time < until);
  const series = [
    { name: "usual", kind: "usual", points: points.filter((point) => !isAffected(point)) },
    { name: slowFrom ? "long" : "affected", kind: "changed", points: points.filter(isAffected) },
  ];
  return series.filter((one) => one.points.length > 0);
}

function charts(plot, finding) {
  if (!plot) return null;
  const metric = report.curves[plot.course].name;
  const bands = bandsOf(finding);
  const points = pointsOf(plot.course);
  const thinned =
    sum([...(plot.histogram.before ?? []), ...plot.histogram.after]) > points.length + 0.5;
  // One stall must not flatten a change of a few percent.
  const isSmallShift =
    (finding?.kind === "step" || finding?.kind === "drift") &&
    finding.ratio > 0.5 &&
    finding.ratio < 2;
  const focus = isSmallShift ? [finding.before_ns, finding.after_ns] : null;
  const evidence = plot.evidence.slice(0, EVIDENCE_PANELS).map(evidencePanel);
  const main = {
    name: metric,
    unit: "ns",
    series: launchSeries(points, finding, bands),
    thinned,
    focus,
    levels: levelsOf(finding),
    rings: ringsOf(finding),
  };
  const course = courseChart({
    name: `${METRICS[metric] ?? metric}, over time`,
    range: [report.from_ns, report.until_ns],
    unit: "ns",
    panels: [main, ...evidence],
    bands,
    markers: markersOf(finding),
    zoomHint: (...ends) => {
      const [from, until] = ends.map((text) => text.replace(" ", ""));
      return thinned
        ? `For finer detail: kwatch report --from ${from} --until ${until} --html FILE`
        : "";
    },
  });
  const histogram =
    plot.histogram.high_ns > 0 &&
    histogramChart({
      name: `Launches by ${metric}`,
      low: plot.histogram.low_ns,
      high: plot.histogram.high_ns,
      sets: histogramSets(plot.histogram, finding),
      floor: panelBottom(evidence.length),
    });
  return html("div", { class: "charts" }, course, histogram);
}
