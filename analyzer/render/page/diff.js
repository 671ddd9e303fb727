// The page of `kwatch diff`.

const SIDES = [
  { name: "before", kind: "usual" },
  { name: "after", kind: "changed" },
];

function differencesTable(rows) {
  const show = (value, row) =>
    html(row.before === row.after ? "span" : "strong", { class: "value" }, value ?? "not recorded");
  const sides = SIDES.map(({ name }) => ({
    title: name,
    text: true,
    value: (row) => row[name],
    show,
  }));
  return (
    rows.length > 0 &&
    plainTable([{ title: "", text: true, value: (row) => row.key }, ...sides], rows)
  );
}

function kernelsOf(change) {
  return [change.replaced_short_name, change.short_name].filter(Boolean).join(" → ");
}

// The two runs differ in length, so each is drawn over its own launches.
function courseOf(change) {
  const { metric, plots } = change;
  const whose = change.of_program
    ? ` ${metric === "duration" ? "of" : "before"} ${kernelsOf(change)}`
    : "";
  const series = SIDES.map((side, i) => {
    const { course } = plots[i];
    const points = course.map((level, stretch) => [((stretch + 0.5) / course.length) * 100, level]);
    return { ...side, joined: true, points: points.filter(([, level]) => level != null) };
  });
  const levels =
    change.kind !== "spread"
      ? []
      : SIDES.flatMap(({ name, kind }) =>
          [change[name].p10_ns, change[name].p90_ns].map((value) => ({
            from: 0,
            until: 100,
            value,
            kind,
          })),
        );
  return (
    series.some(({ points }) => points.length > 1) &&
    panelChart({
      name: `Level of ${metric}${whose}, through each run${levels.length > 0 ? ", with p10 and p90" : ""}`,
      range: [0, 100],
      unit: "%",
      panels: [pointsPanel({ name: metric, unit: "ns", height: PLOT_HEIGHT, series, levels })],
      keys: SIDES,
    })
  );
}

function histogramOf(change) {
  const sets = SIDES.map(({ name, kind }, i) => ({
    name: `${name}: ${counted(change[name].launches, "launch", "launches")}`,
    kind,
    counts: change.plots[i].histogram,
  })).filter(({ counts }) => counts.some((share) => share > 0));
  return (
    sets.length > 0 &&
    histogramChart({
      name: `Launches by ${change.metric}`,
      low: change.low_ns,
      high: change.high_ns,
      sets,
    })
  );
}

function changeTitle({ title, short_name, of_program, node, cause }) {
  const namesItsNode = node && cause === "unexplained";
  return of_program || namesItsNode ? title : `${short_name}: ${title}`;
}

function changeCard(change, index) {
  const gain = !change.worse;
  const names = kernelsOf(change);
  const figures = [courseOf(change), histogramOf(change)].filter(Boolean);
  const unlabelled = (sentence) => sentence && typeset(sentence.replace(/^(Ruled out|Try): /, ""));
  return itemCard({
    number: index + 1,
    title: change.title,
    cost: gain ? `saved ${formatDuration(Math.abs(change.lost_ns))}` : !change.error && formatCost(change),
    gain,
    subject: [
      !change.of_program && code(names),
      change.shape && html("span", { class: "faint" }, change.shape),
      html("span", {}, typeset(change.figures ?? "")),
    ],
    reasons: [
      ["Evidence", typeset(change.evidence.join(" "))],
      [change.call_site_label, code(change.call_site)],
      ["Try", unlabelled(change.advice), "advice"],
    ],
    charts: figures.length > 0 && html("div", { class: "charts" }, figures),
    details: [
      [
        change.metric === "duration" ? "Mostly in" : "Mostly before",
        change.of_program && code(names),
      ],
      ["Attributes", differencesTable(change.attributes)],
      ["Ruled out", unlabelled(change.ruled_out)],
    ],
  });
}

function kernelsSection() {
  const pair = (title, key, show) =>
    SIDES.map(({ name }) => ({ title: `${title} ${name}`, value: (row) => row[name][key], show }));
  const verdict = (text) =>
    html(
      "span",
      { class: text === "slower" || text === "faster" ? text : "faint" },
      text.replace("_", " "),
    );
  const columns = [
    ...pair("launches", "launches", formatCount),
    ...pair("p50", "p50_ns", formatDuration),
    pair("total", "total_ns", formatDuration)[1],
    {
      title: "level",
      value: (row) => (row.verdict === "too_few" ? null : row.ratio),
      show: formatRatio,
    },
    { title: "verdict", text: true, value: (row) => row.verdict, show: verdict },
  ];
  const detail = (row) => [
    html("p", {}, html("code", { class: "full-name" }, row.name)),
    html(
      "p",
      { class: "faint" },
      `In all ${formatDuration(row.before.total_ns)} before and ${formatDuration(row.after.total_ns)} after.`,
      row.ratio_low != null &&
        ` The level changed by ${formatRatio(row.ratio_low)} to ${formatRatio(row.ratio_high)}.`,
    ),
  ];
  const table = new KernelTable({ noun: "kernel", columns, rows: data.kernels, detail });
  return data.kernels.length > 0 && section("Kernels", "kernels", table.elements());
}

function iterationFigure() {
  const sides = SIDES.map(({ name }) => ({ name, time: data.iteration[name].time }));
  return html(
    "figure",
    { id: "iteration" },
    html("figcaption", {}, html("span", { class: "name" }, "A mean iteration, and its parts")),
    accountBars(sides),
    accountsTable(sides.map(({ time }) => time)),
  );
}

function summary() {
  const both = (key, format) => SIDES.map(({ name }) => format(data[name][key])).join(" → ");
  return verdictCard({
    tone: data.tone,
    verdict: data.verdict,
    chart: data.iteration && iterationFigure(),
    items: data.changes.map(changeTitle),
    notes: data.notes,
    figures: [
      ["Launches", both("launches", formatCount)],
      [
        "Processes",
        data.before.processes + data.after.processes > 2 && both("processes", formatCount),
      ],
      [
        "Start-up",
        SIDES.every(({ name }) => data[name].start_up.ns != null) &&
          both("start_up", ({ ns }) => formatDuration(ns)),
      ],
      ["Length", both("length_ns", formatDuration)],
      ["In kernels", both("kernel_ns", formatDuration)],
      ["Kernels, for the same work", data.ratio != null && formatRatio(data.ratio)],
    ],
  });
}

showPage(
  "diff",
  `${data.before.input} → ${data.after.input}`,
  summary(),
  data.changes.map(changeCard),
  leftOut(data.changes_left_out, "changes"),
  data.environment.length > 0 &&
    section("The environment differs", "environment", differencesTable(data.environment)),
  kernelsSection(),
  leftOut(data.kernels_left_out, "kernels"),
);
