// The page of `kwatch report`.

const report = pageData();
const TIMERS = { cupti: "CUPTI", events: "CUDA events", opencl: "OpenCL events" };

function otherKernels({ kernels, kernel_count }) {
  return (
    kernel_count > 1 &&
    html(
      "details",
      {},
      html("summary", {}, counted(kernel_count - 1, "more kernel")),
      kernels.slice(1).map((kernel) => html("p", {}, html("code", {}, kernel))),
      kernel_count > kernels.length &&
        html("p", { class: "faint" }, `and ${formatCount(kernel_count - kernels.length)} more`),
    )
  );
}

function findingTitle({ process, headline }) {
  return process ? `[${process}] ${headline}` : headline;
}

function findingCard(finding, index) {
  const worst = finding.worst.map(
    (launch) =>
      `${formatDuration(launch.value_ns)} at ${formatTick(launch.at_ns, 1e6, Math.min(launch.at_ns, 1e9))}`,
  );
  return itemCard({
    number: index + 1,
    title: findingTitle(finding),
    cost: `cost ${formatDuration(finding.lost_ns)} (${formatShare(finding.lost_share)} of the run)`,
    subject: [
      finding.kernels.length > 0 && html("code", {}, finding.kernels[0]),
      html("span", {}, typeset(finding.change ?? "")),
    ],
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
    {
      title: "shape",
      text: true,
      value: (row) => (report.devices > 1 ? `device ${row.device}, ${row.shape}` : row.shape),
    },
    LAUNCHES,
    ...["total", "p10", "p50", "p90", "p99"].map(durationColumn),
  ];
  return [
    html("p", {}, html("code", { class: "full-name" }, kernel.name)),
    kernel.call_site && html("p", {}, "Launched from ", html("code", {}, kernel.call_site)),
    html(
      "p",
      { class: "faint" },
      `Fastest ${formatDuration(kernel.min_ns)}, slowest ${formatDuration(kernel.max_ns)}.`,
      !kernel.plot &&
        kernel.timed > 0 &&
        kernel.kind === "kernel" &&
        " Only the costliest kernels have plots; --kernel PATTERN makes this one's.",
    ),
    charts(kernel.plot),
    kernel.shapes && plainTable(shapeColumns, kernel.shapes),
  ];
}

function tableSection(title, id, noun, rows) {
  const columns = [
    LAUNCHES,
    { ...durationColumn("total"), value: (row) => (row.timed ? row.total_ns : null) },
    id === "kernels" && {
      title: "share",
      value: (row) => (row.timed ? row.share : null),
      show: formatShare,
    },
    ...["p50", "p99", "max"].map(durationColumn),
    { title: "over time", text: true, show: (_, row) => sparkline(row.sparkline) },
  ].filter(Boolean);
  return (
    rows.length > 0 && [
      html("h2", {}, title),
      kernelTable({ id, noun, columns, rows, sortedBy: "total", detail: kernelDetail }),
    ]
  );
}

function factsSection() {
  const columns = [
    {
      title: "of",
      text: true,
      value: (fact) => (fact.device == null ? "the run" : `device ${fact.device}`),
    },
    { title: "fact", text: true, value: (fact) => fact.key },
    { title: "value", text: true, value: (fact) => fact.value },
  ];
  return (
    report.facts.length > 0 && [
      html("h2", {}, "Machine and software"),
      html("section", { class: "card", id: "facts" }, plainTable(columns, report.facts)),
    ]
  );
}

function summary() {
  const isInDoubt = report.too_few || report.unfinished.length > 0;
  const time = (ns) => ns > 0 && formatDuration(ns);
  return verdictCard({
    tone: report.findings.length > 0 ? "bad" : isInDoubt ? "caution" : "good",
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
      [
        "Timed by",
        Object.keys(report.by_timer)
          .map((timer) => TIMERS[timer])
          .filter(Boolean)
          .join(", "),
      ],
    ],
  });
}

showPage(
  "report",
  report.subject,
  report.version,
  summary(),
  report.findings.map(findingCard),
  leftOut(report.findings_left_out, "findings"),
  tableSection("Kernels", "kernels", "kernel", report.kernels),
  leftOut(report.kernels_left_out, "kernels"),
  tableSection("Copies and fills", "transfers", "transfer", report.transfers),
  leftOut(report.transfers_left_out, "transfers"),
  factsSection(),
);
