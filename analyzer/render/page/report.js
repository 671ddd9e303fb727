// The page of `kwatch report`.

const TIMERS = { cupti: "CUPTI", events: "CUDA events", opencl: "OpenCL events" };

// One pair of iterations at a time, with a button for each.
function examplesSection() {
  if (data.examples.length === 0) return null;
  const holder = html("div");
  const buttons = data.examples.map(({ finding }, index) =>
    html(
      "button",
      { class: "control", type: "button", onclick: () => show(index) },
      finding == null ? "The slowest of the run" : `Finding ${finding + 1}`,
    ),
  );
  function show(index) {
    const { usual, slow, finding } = data.examples[index];
    buttons.forEach((button, i) => button.setAttribute("aria-pressed", i === index));
    holder.replaceChildren(timelineChart(usual, slow, data.findings[finding]));
  }
  show(0);
  return section(
    "A usual iteration and a slow one",
    "timeline",
    html("div", { class: "choices" }, buttons),
    holder,
  );
}

function accountSection() {
  const time = data.iterations?.time ?? data.time;
  return (
    time.length > 0 &&
    section(data.iterations ? "A mean iteration" : "The run's time", "account", accountTable(time))
  );
}

function countColumn(title, key = title) {
  return { title, value: (row) => row[key], show: formatCount };
}

function kernelDetail(kernel, plot) {
  const shapeColumns = [
    {
      title: "shape",
      text: true,
      value: (row) => (data.devices > 1 ? `device ${row.device}, ${row.shape}` : row.shape),
    },
    countColumn("launches"),
    ...["total", "p10", "p50", "p90", "p99"].map(durationColumn),
  ];
  return [
    html("p", {}, html("code", { class: "full-name" }, kernel.name)),
    kernel.call_site && html("p", {}, "Launched from ", code(kernel.call_site)),
    html(
      "p",
      { class: "faint" },
      `Fastest ${formatDuration(kernel.min_ns)}, slowest ${formatDuration(kernel.max_ns)}.`,
      !plot && kernel.timed > 0 && " There was no room for its plots; --kernel PATTERN makes them.",
    ),
    charts(plot),
    kernel.shapes && plainTable(shapeColumns, kernel.shapes),
  ];
}

function tableOf(noun, rows, plots) {
  const plotOf = new Map(plots.map(({ row, plot }) => [rows[row], plot]));
  const columns = [
    countColumn("launches"),
    { ...durationColumn("total"), value: (row) => (row.timed ? row.total_ns : null) },
    noun === "kernel" && {
      title: "share",
      value: (row) => (row.timed ? row.share : null),
      show: formatShare,
    },
    ...["p50", "p99", "max"].map(durationColumn),
    { title: "over time", text: true, show: (_, row) => sparkline(row.sparkline) },
  ].filter(Boolean);
  const detail = (row) => kernelDetail(row, plotOf.get(row));
  return new KernelTable({ noun, columns, rows, sortedBy: "total", detail });
}

function tableSection(title, id, table) {
  return [
    table.rows.length > 0 && section(title, id, table.elements()),
    leftOut(data[id].left_out, id),
  ];
}

function copySizesSection() {
  const size = ({ name, least_bytes, most_bytes }) =>
    `${name} of ${[...new Set([least_bytes, most_bytes].map(formatBytes))].join(" to ")}`;
  const columns = [
    { title: "size", text: true, value: size },
    countColumn("copies", "count"),
    durationColumn("total"),
    { title: "GB/s", value: (row) => row.gb_per_s, show: (rate) => rate.toFixed(rate < 1 ? 3 : 1) },
  ];
  return (
    data.copy_sizes.length > 0 &&
    section("Copies by size", "copy-sizes", plainTable(columns, data.copy_sizes))
  );
}

function hostSection() {
  const columns = [
    {
      title: "activity",
      text: true,
      value: ({ what, name }) => (name ? `${what} in ${name}` : what),
    },
    { title: "line", text: true, value: (row) => row.call_site, show: code },
    { title: "calls", value: (row) => row.calls, show: (calls) => calls?.toPrecision(3) ?? "" },
    { title: "time", value: (row) => row.ns, show: formatDuration },
  ];
  return (
    data.host.length > 0 &&
    section("The host, in a mean iteration", "host", plainTable(columns, data.host))
  );
}

function rangesSection() {
  const columns = [
    { title: "range", text: true, value: (row) => row.name, show: code },
    countColumn("times", "count"),
    ...["total", "p50", "p99", "max"].map(durationColumn),
  ];
  return [
    data.ranges.length > 0 && section("NVTX ranges", "ranges", plainTable(columns, data.ranges)),
    leftOut(data.ranges_left_out, "ranges"),
  ];
}

function factsSection() {
  const columns = [
    {
      title: "of",
      text: true,
      value: (fact) => (fact.device == null ? "run" : `device\u00a0${fact.device}`),
    },
    { title: "fact", text: true, value: (fact) => fact.key.replaceAll("_", " ") },
    { title: "value", text: true, value: (fact) => fact.value },
  ];
  return (
    data.facts.length > 0 &&
    section("Machine and software", "facts", plainTable(columns, data.facts))
  );
}

function summary() {
  const { iterations } = data;
  const hasFault = data.findings.some(({ kind }) => kind !== "bottleneck");
  const isInDoubt = data.findings.length > 0 || data.too_few || data.unfinished.length > 0;
  const time = (ns) => ns > 0 && formatDuration(ns);
  const several = (count, least) => count >= least && formatCount(count);
  return verdictCard({
    tone: hasFault ? "bad" : isInDoubt ? "caution" : "good",
    verdict: data.verdict,
    chart: overviewChart(),
    items: data.findings.map(findingTitle),
    notes: data.notes,
    figures: [
      ["Iterations", several(iterations?.count, 1)],
      ["Median", time(iterations?.p50_ns)],
      ["99% within", time(iterations?.p99_ns)],
      ["Slowest", time(iterations?.max_ns)],
      ["One every", time(iterations?.period_ns)],
      ["Launches", formatCount(data.launches)],
      ["Graph replays", several(data.graph_replays, 1)],
      ["Processes", several(data.processes, 2)],
      ["Devices", several(data.devices, 2)],
      ["Start-up", time(data.start_up.ns)],
      ["From", time(data.from_ns)],
      ["Length", time(data.until_ns - data.from_ns)],
      [
        "Timed by",
        Object.keys(data.by_timer)
          .flatMap((timer) => TIMERS[timer] ?? [])
          .join(", "),
      ],
    ],
  });
}

const kernelsTable = tableOf("kernel", data.kernels.rows, data.kernel_plots);
const transfersTable = tableOf("transfer", data.transfers.rows, data.transfer_plots);

showPage(
  "report",
  [data.input, data.subject].filter(Boolean).join(", "),
  summary(),
  data.findings.map(findingCard),
  leftOut(data.findings_left_out, "findings"),
  examplesSection(),
  accountSection(),
  hostSection(),
  tableSection("Kernels", "kernels", kernelsTable),
  tableSection("Copies and fills", "transfers", transfersTable),
  copySizesSection(),
  rangesSection(),
  factsSection(),
);
