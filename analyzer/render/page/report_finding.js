// The card of a finding. Its links lead to the tables that report.js makes.

// A kernel's name, as a link to its row.
function kernelLink(name) {
  const table = [kernelsTable, transfersTable].find((one) => one.has(name));
  const onclick = () => table.reveal(name);
  return table
    ? html("button", { class: "plain link", type: "button", onclick }, code(name))
    : code(name);
}

function otherKernels({ kernels, kernel_count }) {
  return (
    kernel_count > 1 &&
    html(
      "details",
      {},
      html("summary", {}, counted(kernel_count - 1, "more kernel")),
      kernels.slice(1).map((kernel) => html("p", {}, kernelLink(kernel))),
      kernel_count > kernels.length &&
        html("p", { class: "faint" }, `and ${formatCount(kernel_count - kernels.length)} more`),
    )
  );
}

function stackOf({ kernel, at_ns, stall_ns, lines }) {
  const when = stall_ns > 0 ? `After a stall of ${formatDuration(stall_ns)}, at` : "At";
  return html(
    "div",
    { class: "stack" },
    html("p", {}, `${when} ${formatMoment(at_ns)}`, kernel && [", launching ", kernelLink(kernel)]),
    html(
      "ol",
      {},
      lines.map(({ text, is_own }) => html("li", { class: is_own ? "own" : "faint" }, text)),
    ),
  );
}

function worstOf({ of_program, worst, worst_iterations }) {
  const texts =
    of_program && worst_iterations.length > 0
      ? worst_iterations.map(
          (one) =>
            `${formatDuration(one.ns)} at ${formatMoment(one.at_ns)} (${iterationName(one)})`,
        )
      : worst.map((one) => `${formatDuration(one.value_ns)} at ${formatMoment(one.at_ns)}`);
  return texts.length > 0 && withWholeTimes(texts.join(", "));
}

function findingTitle({ process, headline }) {
  return process ? `[${process}] ${headline}` : headline;
}

function findingAccount({ kind, iteration }) {
  if (!iteration || kind === "warmup") return null;
  if (kind === "bottleneck") return accountTable(iteration.time_after);
  const titles = KINDS_WITHOUT_SIDES.includes(kind) ? ["usual", "slow"] : undefined;
  return accountsTable([iteration.time_before, iteration.time_after], titles);
}

function findingCard(finding, index) {
  const { of_program } = finding;
  const lead = finding.kernels.length > 0 && kernelLink(finding.kernels[0]);
  return itemCard({
    number: index + 1,
    title: findingTitle(finding),
    cost: !["deadline", "failure"].includes(finding.kind) && formatCost(finding),
    subject: [
      of_program ? html("span", {}, "iteration") : lead,
      html("span", {}, typeset(finding.change ?? "")),
    ],
    reasons: [
      ["Evidence", typeset(finding.evidence.join(" "))],
      [finding.call_site_label, code(finding.call_site)],
      ["Try", finding.advice && typeset(finding.advice), "advice"],
    ],
    charts: charts(finding.plot, finding, findingAccount(finding)),
    details: [
      ["Worst", worstOf(finding)],
      [finding.metric === "duration" ? "Mostly in" : "Mostly before", of_program && lead],
      ["Also in", otherKernels(finding)],
      ["Host stacks", finding.stacks.map(stackOf)],
      ["NVTX range", code(finding.range)],
      ["Ruled out", finding.ruled_out.join(", ")],
      ["Unknown", finding.unknown.join(", ")],
    ],
  });
}
