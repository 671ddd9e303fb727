// Tables. A column is {title, value(row), show(value, row), text}: `value` is what it sorts by,
// `show` makes the cell, and all but `text` columns are numbers, aligned right.

const ROWS_AT_A_TIME = 50;

function cellKind(column) {
  return column.text ? null : "number";
}

function cellContent(column, row) {
  return (column.show ?? String)(column.value?.(row), row);
}

function plainTable(columns, rows) {
  return html(
    "div",
    { class: "scroll" },
    html(
      "table",
      { class: "compact" },
      html(
        "tr",
        {},
        columns.map((column) => html("th", { class: cellKind(column) }, column.title)),
      ),
      rows.map((row) =>
        html(
          "tr",
          {},
          columns.map((column) =>
            html("td", { class: cellKind(column) }, cellContent(column, row)),
          ),
        ),
      ),
    ),
  );
}

// Rows without a value come last in either direction.
function byColumn(column, direction) {
  return (first, second) => {
    const [a, b] = [column.value(first), column.value(second)];
    if (a == null || b == null) return (a == null) - (b == null);
    return direction * (column.text ? a.localeCompare(b, "en", { numeric: true }) : a - b);
  };
}

// A table of kernels to sort and search. Rows have name and short_name, and open into detail(row).
function kernelTable({ id, noun, columns: figures, rows, sortedBy, detail }) {
  const columns = [{ title: noun, text: true, value: (row) => row.short_name }, ...figures];
  const body = html("tbody");
  const status = html("span", { class: "faint", role: "status" });
  const search = html("input", {
    class: "control",
    type: "search",
    placeholder: "Search names",
    "aria-label": `Search ${id}`,
    oninput: () => show(ROWS_AT_A_TIME),
  });
  const more = html(
    "button",
    { class: "control more", type: "button", onclick: () => show(limit * 4) },
    "Show more",
  );
  const headers = columns.map((column) =>
    html(
      "th",
      { class: cellKind(column) },
      column.value
        ? html(
            "button",
            { class: "plain", type: "button", onclick: () => sortBy(column) },
            column.title,
          )
        : column.title,
    ),
  );
  let order = { column: columns.find(({ title }) => title === sortedBy), direction: -1 };
  let limit;

  function sortBy(column) {
    order = {
      column,
      direction: column === order.column ? -order.direction : column.text ? 1 : -1,
    };
    show(limit);
  }

  function line(row) {
    const opener = html(
      "button",
      { class: "plain", type: "button", "aria-expanded": "false" },
      html("code", {}, row.short_name),
    );
    let opened = null;
    function toggle() {
      opened?.remove();
      opened = opened
        ? null
        : html("tr", { class: "detail" }, html("td", { colspan: columns.length }, detail(row)));
      if (opened) element.after(opened);
      opener.setAttribute("aria-expanded", opened != null);
    }
    const element = html(
      "tr",
      { class: "row", onclick: toggle },
      html("td", {}, opener),
      figures.map((column) => html("td", { class: cellKind(column) }, cellContent(column, row))),
    );
    return element;
  }

  function show(count) {
    const words = search.value.toLowerCase().split(/\s+/);
    const matches = rows.filter((row) => {
      const names = `${row.short_name} ${row.name}`.toLowerCase();
      return words.every((word) => names.includes(word));
    });
    limit = count;
    if (order.column) matches.sort(byColumn(order.column, order.direction));
    body.replaceChildren(...matches.slice(0, limit).map(line));
    more.hidden = matches.length <= limit;
    status.textContent =
      `${formatCount(Math.min(limit, matches.length))} of ${formatCount(matches.length)}` +
      (matches.length < rows.length ? " that match" : "");
    headers.forEach((header, i) => {
      if (columns[i] === order.column)
        header.setAttribute("aria-sort", order.direction > 0 ? "ascending" : "descending");
      else header.removeAttribute("aria-sort");
    });
  }

  show(ROWS_AT_A_TIME);
  return html(
    "section",
    { class: "card", id },
    html("div", { class: "search" }, search, status),
    html(
      "div",
      { class: "scroll" },
      html("table", {}, html("thead", {}, html("tr", {}, headers)), body),
    ),
    more,
  );
}
