"""Shows what kwatch read from a foreign file, by converting it and reading the trace."""

import sqlite3
from contextlib import closing

import trace_format
from harness import kwatch

KERNEL, GRAPH, COPY, FILL = range(4)
IMPORTED, CUPTI, FAILED = 0, 1, 7
IN_GRAPH = 1
WHOLE_RUN = -1


def imported(path, *options, **run_options):
    trace = path.with_name("imported.kwatch")
    kwatch("convert", path, *options, "-o", trace, **run_options)
    return trace_format.read(trace)


def refusal(path, *options, **run_options):
    """The one line with which a report of the file is refused."""
    done = kwatch("report", path, *options, status=2, **run_options)
    assert done.stdout == "" and done.stderr.count("\n") == 1, done.stderr
    assert str(path.parent) in done.stderr
    return done.stderr


def pick(rows, *fields):
    return [tuple(row[field] for field in fields) if fields[1:] else row[fields[0]] for row in rows]


def facts(trace, device):
    return {fact["key"]: fact["value"] for fact in trace["facts"] if fact["device"] == device}


def stack_of(frame, activity):
    """The modules and offsets of an activity's stack."""
    key = activity["thread"], activity["stack_ns"]
    rows = [row for row in frame["stack_frames"] if (row["thread"], row["call"]) == key]
    return pick(rows, "module", "offset")


def saved(folder, name, content):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def notes(trace):
    """What the reader said of how it read the file."""
    return [fact["value"] for fact in trace["facts"] if fact["key"].startswith("note.")]


def database(path, tables, script=""):
    """Writes an SQLite file. A table is a list of rows, and a row a dictionary."""
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("PRAGMA synchronous = OFF")
        for table, rows in tables.items():
            connection.execute(f"CREATE TABLE {table} ({', '.join(f'[{c}]' for c in rows[0])})")
            slots = ", ".join(f":{column}" for column in rows[0])
            connection.executemany(f"INSERT INTO {table} VALUES ({slots})", rows)
        connection.executescript(script)
    return path
