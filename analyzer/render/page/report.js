// The page of `kwatch report`.

const report = pageData();
const TIMERS = { cupti: "CUPTI", events: "CUDA events", opencl: "OpenCL events" };
const METRICS = { duration: "Duration", wait: "Wait before starting", gap: "Device idle before a launch" };
const EVIDENCE_PANELS = 3;

function pointsOf(curveId) {
  const { times_ns, values } = report.curves[curveId];
  return times_ns.map((time, i) => [time, values[i]]);
}

// The interval in which a finding held, if it had a beginning or an end.
function bandOf(finding) {
  if (!finding || finding.kind === "outliers" || finding.kind === "modes") return null;
  const begins = finding.at_launch > 0 && finding.at_ns != null;
  if (!begins && finding.until_ns == null) return null;
  return [begins ? finding.at_ns : report.from_ns, finding.until_ns ?? report.until_ns];
}

function marksOf(finding, band) {
  const plotted = finding?.worst.filter((launch) => launch.kernel === finding.kernels[0]);
  const rings = plotted?.map((launch) => [launch.at_ns, launch.value_ns]);
  if (!band) return { rings };
  const markers = [
    band[0] > report.from_ns && { x: band[0], text: `from ${finding.at}` },
    finding.until_ns != null && { x: band[1], text: `until ${finding.until}` },
  ].filter(Boolean);
  const levels = finding.kind !== "step" || finding.before_ns == null ? [] : [
    { from: report.from_ns, until: band[0], value: finding.before_ns },
    { from: band[0], until: band[1], value: finding.after_ns },
  ];
  return { band, markers, levels, rings };
}

function histogramSets({ before, after }, finding) {
  const set = (name, kind, counts) => ({ name: `${name}: ${counted(Math.round(sum(counts)), "launch", "launches")}`, kind, counts });
  if (!before) return [set("in all", "usual", after)];
  if (finding.kind === "warmup") return [set("warming up", "changed", before), set("after", "usual", after)];
  if (finding.until_ns != null) return [set("before and after", "usual", before), set("during", "changed", after)];
  return [set("before", "usual", before), set("after", "changed", after)];
}

function evidencePanel(curveId) {
  const { name, unit } = report.curves[curveId];
  const series = [{ name, kind: "evidence", points: pointsOf(curveId), joined: true }];
  return { name: unit ? `${name}, ${unit === "C" ? "°C" : unit}` : name, unit, series };
}

// Tells the launches that a finding is about from the others, by their time or their length.
function launchSeries(points, finding, band) {
  const slowFrom = finding?.kind === "outliers" && Math.sqrt(Math.max(finding.before_ns, 1) * finding.after_ns);
  const isAffected = ([time, value]) => (band ? time >= band[0] && time <= band[1] : slowFrom && value >= slowFrom);
  const series = [
    { name: "usual", kind: "usual", points: points.filter((point) => !isAffected(point)) },
    { name: band ? "affected" : "long", kind: "changed", points: points.filter(isAffected) },
  ];
  return series.filter((one) => one.points.length > 0);
}

function charts(plot, finding) {
  if (!plot) return null;
  const metric = report.curves[plot.course].name;
  const band = bandOf(finding);
  const points = pointsOf(plot.course);
  const thinned = sum([...(plot.histogram.before ?? []), ...plot.histogram.after]) > points.length + 0.5;
  // One stall must not flatten a change of a few percent.
  const isShift = finding?.kind === "step" || finding?.kind === "drift";
  const focus = isShift ? [finding.before_ns, finding.after_ns].filter((ns) => ns != null) : null;
  const evidence = plot.evidence.slice(0, EVIDENCE_PANELS).map(evidencePanel);
  const course = courseChart({
    name: `${METRICS[metric] ?? metric}, over time`,
    range: [report.from_ns, report.until_ns],
    unit: "ns",
    panels: [{ name: metric, unit: "ns", series: launchSeries(points, finding, band), thinned, focus }, ...evidence],
    ...marksOf(finding, band),
    zoomHint: (...ends) => {
      const [from, until] = ends.map((text) => text.replace(" ", ""));
      return thinned ? `For finer detail: kwatch report --from ${from} --until ${until} --html FILE` : "";
    },
  });
  const histogram = histogramChart({
    name: `Launches by ${metric}`,
    low: plot.histogram.low_ns,
    high: plot.histogram.high_ns,
    sets: histogramSets(plot.histogram, finding),
    floor: panelBottom(evidence.length),
  });
  return html("div", { class: "charts" }, course, histogram);
}

function otherKernels({ kernels, kernel_count }) {
  return kernel_count > 1 && html("details", {},
    html("summary", {}, counted(kernel_count - 1, "more kernel")),
    kernels.slice(1).map((kernel) => html("p", {}, html("code", {}, kernel))),
    kernel_count > kernels.length && html("p", { class: "faint" }, `and ${formatCount(kernel_count - kernels.length)} more`));
}

function findingTitle({ process, headline }) {
  return process ? `[${process}] ${headline}` : headline;
}

function findingCard(finding, index) {
  const worst = finding.worst.map((launch) => `${formatDuration(launch.value_ns)} at ${formatTick(launch.at_ns, 1e6, Math.min(launch.at_ns, 1e9))}`);
  return itemCard({
    number: index + 1,
    title: findingTitle(finding),
    cost: `cost ${formatDuration(finding.lost_ns)} (${formatShare(finding.lost_share)} of the run)`,
    subject: [finding.kernels.length > 0 && html("code", {}, finding.kernels[0]), html("span", {}, typeset(finding.change ?? ""))],
    charts: charts(finding.plot, finding),
    reasons: [
      ["Evidence", paragraphs(finding.evidence)],
      ["Worst", worst.join(", ")],
      ["Also in", otherKernels(finding)],
      ["Launched from", finding.call_site && html("code", {}, finding.call_site)],
      ["NVTX range", finding.range && html("code", {}, finding.range)],
      ["Ruled out", finding.ruled_out.join(", ")],
      ["Unknown", finding.unknown.join(", ")],
      ["Try", finding.advice && typeset(finding.advice), "advice"],
    ],
  });
}

function durationColumn(title) {
  return { title, value: (row) => row[`${title}_ns`], show: formatDuration };
}

const LAUNCHES = { title: "launches", value: (row) => row.launches, show: formatCount };

function kernelDetail(kernel) {
  const shapeColumns = [
    { title: "shape", text: true, value: (row) => (report.devices > 1 ? `device ${row.device}, ${row.shape}` : row.shape) },
    LAUNCHES,
    ...["total", "p10", "p50", "p90", "p99"].map(durationColumn),
  ];
  return [
    html("p", {}, html("code", { class: "full-name" }, kernel.name)),
    kernel.call_site && html("p", {}, "Launched from ", html("code", {}, kernel.call_site)),
    html("p", { class: "faint" }, `Fastest ${formatDuration(kernel.min_ns)}, slowest ${formatDuration(kernel.max_ns)}.`,
      !kernel.plot && kernel.timed > 0 && kernel.kind === "kernel" && " Only the costliest kernels have plots; --kernel PATTERN makes this one's."),
    charts(kernel.plot),
    kernel.shapes && plainTable(shapeColumns, kernel.shapes),
  ];
}

function tableSection(title, id, noun, rows) {
  const columns = [
    LAUNCHES,
    { ...durationColumn("total"), value: (row) => (row.timed ? row.total_ns : null) },
    id === "kernels" && { title: "share", value: (row) => (row.timed ? row.share : null), show: formatShare },
    ...["p50", "p99", "max"].map(durationColumn),
    { title: "over time", text: true, show: (_, row) => sparkline(row.sparkline) },
  ].filter(Boolean);
  return rows.length > 0 && [html("h2", {}, title), kernelTable({ id, noun, columns, rows, sortedBy: "total", detail: kernelDetail })];
}

function factsSection() {
  const columns = [
    { title: "of", text: true, value: (fact) => (fact.device == null ? "the run" : `device ${fact.device}`) },
    { title: "fact", text: true, value: (fact) => fact.key },
    { title: "value", text: true, value: (fact) => fact.value },
  ];
  return report.facts.length > 0 && [html("h2", {}, "Machine and software"), html("section", { class: "card", id: "facts" }, plainTable(columns, report.facts))];
}

function summary() {
  const time = (ns) => ns > 0 && formatDuration(ns);
  return verdictCard({
    tone: report.findings.length > 0 ? "bad" : report.too_few ? "caution" : "good",
    verdict: report.verdict,
    items: report.findings.map(findingTitle),
    notes: report.notes,
    figures: [
      ["Launches", formatCount(report.launches)],
      ["Graph replays", report.graph_replays > 0 && formatCount(report.graph_replays)],
      ["Processes", report.processes > 1 && formatCount(report.processes)],
      ["Devices", report.devices > 1 && formatCount(report.devices)],
      ["From", time(report.from_ns)],
      ["Length", time(report.until_ns - report.from_ns)],
      ["Device busy", time(report.busy_ns)],
      ["Waiting to start", time(report.wait_ns)],
      ["Nothing to run", time(report.gap_ns)],
      ["Timed by", Object.keys(report.by_timer).map((timer) => TIMERS[timer]).filter(Boolean).join(", ")],
    ],
  });
}

showPage("report", report.subject, report.version,
  summary(),
  report.findings.map(findingCard),
  leftOut(report.findings_left_out, "findings"),
  tableSection("Kernels", "kernels", "kernel", report.kernels),
  leftOut(report.kernels_left_out, "kernels"),
  tableSection("Copies and fills", "transfers", "transfer", report.transfers),
  leftOut(report.transfers_left_out, "transfers"),
  factsSection());
