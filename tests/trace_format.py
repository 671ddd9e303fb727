"""Reads and writes traces from docs/format.md alone, as a check on that page and on the C code.

A frame is a dict of tables, and a table a list of dicts. A launch holds the fields of its shape and
its lane. Fields that are left out when writing are 0 or empty; None is an unknown time.
"""

import struct
from collections import defaultdict
from pathlib import Path

import zstd_frames

SIGNATURE = bytes.fromhex("5b2a4d1838000000") + b"kwatch"
MARKER = struct.Struct("<14sHIIQQqqI")
UNKNOWN = -(2**63)
LENGTHS, TEXT, SHAPES, LANES, SITES, LAUNCHES = range(6)
SIDE_TABLES = dict(
    gpu_samples=6,
    host_samples=7,
    spans=8,
    stack_frames=9,
    losses=10,
    facts=11,
    activities=12,
    arguments=13,
    failures=14,
    node_samples=15,
)
FIELDS = {
    SHAPES: "name kind grid_x grid_y grid_z block_x block_y block_z shared_bytes blocks_per_sm "
    "bytes code_hash options_hash registers local_bytes toolkit architecture code_flags ptx_target",
    LANES: "device stream thread range timer flags",
    SITES: "shape lane track known",
    6: "time device sm_mhz mem_mhz temp_c power_mw reasons processes",
    7: "time thread cpu_ns run_queue_ns throttled_ns",
    8: "time duration kind thread text",
    9: "call thread kernel stall_ns depth module build_id offset",
    10: "from until reason launches",
    11: "device key value",
    12: "time duration busy_ns count kind thread name stack_ns",
    13: "time duration kind kernel blocks samples numbers addresses",
    14: "time duration count kind thread kernel error stack_ns",
    15: "time duration graph place kernel",
}
STRING_FIELDS = set("name range text kernel error graph module build_id key value".split())


def wrap(number):
    return (number + 2**63) % 2**64 - 2**63


def zigzag(number):
    number = wrap(number)
    return 2 * number if number >= 0 else -2 * number - 1


def unzigzag(number):
    return (number >> 1) ^ -(number & 1)


def fnv1a(data):
    result = 2166136261
    for byte in data:
        result = (result ^ byte) * 16777619 % 2**32
    return result


class Guess:
    next = last = 0

    def take(self, number):
        value = wrap(self.next + unzigzag(number))
        median = sorted([self.next, self.last, value])[1]
        self.next = wrap(self.next + (wrap(median - self.next) >> 1)) if self.next else value
        self.last = value
        return value


def split(data):
    """The pieces of an undamaged file: its first marker, then each frame with its marker."""
    pieces = []
    while data:
        signature, version, *_, size = MARKER.unpack_from(data)
        assert (signature, version) == (SIGNATURE, 1)
        assert data[60:64] == fnv1a(data[:60]).to_bytes(4, "little")
        pieces.append(data[: 64 + size])
        data = data[64 + size :]
    return pieces


def content_of(piece):
    return zstd_frames.decompress(piece[64:])


def parse_tables(content):
    tables, at = defaultdict(list), 0
    while at < len(content):
        table, columns, rows = struct.unpack_from("<BBI", content, at)
        at += 6
        for _ in range(columns):
            planes = content[at + 1 : at + 1 + content[at] * rows]
            tables[table].append([int.from_bytes(planes[i::rows], "little") for i in range(rows)])
            at += 1 + len(planes)
    return tables


def read_records(tables, table, strings):
    fields = FIELDS[table].split()
    values, records = [0] * len(fields), []
    for row in zip(*tables[table][: len(fields)], strict=True):
        row += (0,) * (len(fields) - len(row))  # an older trace lacks the later columns
        values = [wrap(value + unzigzag(n)) for value, n in zip(values, row, strict=True)]
        records.append(
            {
                field: strings[v] if field in STRING_FIELDS else None if v == UNKNOWN else v
                for field, v in zip(fields, values, strict=True)
            }
        )
    return records


def read_launches(tables, strings, origin):
    shapes, lanes, sites = (read_records(tables, t, strings) for t in (SHAPES, LANES, SITES))
    guesses, ends = defaultdict(Guess), defaultdict(lambda: origin)
    last_call, last_site, launches = origin, 0, []
    for row in zip(*tables[LAUNCHES][:6], strict=True):
        site, call_number, start_ticks, start_rest, duration_ticks, duration_rest = row
        context, last_site = (8 * site + last_site % 8) % 8192, site
        shape, lane, track, known = sites[site].values()
        call = start = duration = None
        if known & 1:
            call = last_call = wrap(last_call + guesses[context, "call"].take(call_number))
        if known & 4:
            ticks = guesses[context, "duration"].take(duration_ticks)
            duration = wrap(32 * ticks + unzigzag(duration_rest))
        if known & 2:
            idle = max(0, wrap(call - ends[track] + 16) >> 5) if known & 1 else 0
            ticks = idle + guesses[context, "latency" if idle else "gap"].take(start_ticks)
            start = wrap(ends[track] + 32 * ticks + unzigzag(start_rest))
            ends[track] = wrap(start + (duration or 0))
        times = {"call": call, "start": start, "duration": duration}
        launches.append(times | shapes[shape] | lanes[lane])
    return launches


def read_frame(piece):
    tables = parse_tables(content_of(piece))
    text, strings = b"".join(map(bytes, tables[TEXT][:1])), [""]
    for length in sum(tables[LENGTHS][:1], []):
        strings.append(text[:length].decode(errors="surrogateescape"))
        text = text[length:]
    frame = {name: read_records(tables, table, strings) for name, table in SIDE_TABLES.items()}
    return frame | {"launches": read_launches(tables, strings, MARKER.unpack_from(piece)[6])}


def read_frames(path):
    return [read_frame(piece) for piece in split(Path(path).read_bytes())[1:]]


def read(path):
    """All the frames of a file, joined into one."""
    frames = read_frames(path)
    return {name: sum((f[name] for f in frames), []) for name in ["launches", *SIDE_TABLES]}


def pack_table(table, columns):
    packed = struct.pack("<BBI", table, len(columns), len(columns[0]))
    for column in columns:
        width = (max(column, default=0).bit_length() + 7) // 8
        by_row = b"".join(number.to_bytes(width, "little") for number in column)
        packed += bytes([width]) + b"".join(by_row[i::width] for i in range(width))
    return packed


def pack_records(table, records, strings):
    columns = []
    for field in FIELDS[table].split():
        if field in STRING_FIELDS:
            values = [strings.setdefault(r.get(field, ""), len(strings)) for r in records]
        else:
            values = [UNKNOWN if r.get(field, 0) is None else r.get(field, 0) for r in records]
        columns.append([zigzag(b - a) for a, b in zip([0, *values], values, strict=False)])
    return pack_table(table, columns)


def pack_launches(launches, strings):
    """Gives each launch a site of its own, and puts device times in the rests: valid, not small."""
    guesses, last_call, sites, rows = defaultdict(Guess), 0, [], []
    for i, launch in enumerate(launches):
        call, start, duration = (launch.get(time) for time in ("call", "start", "duration"))
        known = (call is not None) + 2 * (start is not None) + 4 * (duration is not None)
        call_number = idle = 0
        if call is not None:
            guess = guesses[(8 * i + max(i - 1, 0) % 8) % 8192]
            call_number = zigzag(call - last_call - guess.next)
            last_call += guess.take(call_number)
            idle = max(0, (call + 16) >> 5)
        sites.append({"shape": i, "lane": i, "track": i, "known": known})
        rows.append((i, call_number, 0, zigzag((start or 0) - 32 * idle), 0, zigzag(duration or 0)))
    tables = {SHAPES: launches, LANES: launches, SITES: sites}
    packed = b"".join(pack_records(table, records, strings) for table, records in tables.items())
    return packed + pack_table(LAUNCHES, list(zip(*rows, strict=True)) or [[]] * 6)


def pack_frame(frame):
    strings = {"": 0}
    content = pack_launches(frame.get("launches", []), strings)
    for name, table in SIDE_TABLES.items():
        content += pack_records(table, frame.get(name, []), strings)
    texts = [string.encode(errors="surrogateescape") for string in strings][1:]
    content += pack_table(LENGTHS, [[len(text) for text in texts]])
    return content + pack_table(TEXT, [b"".join(texts)])


def marker(version=1, frames_before=0, launches_before=0, launches=0, size=0):
    head = MARKER.pack(SIGNATURE, version, 0, frames_before, launches_before, launches, 0, 0, size)
    return head + fnv1a(head).to_bytes(4, "little")


def seal(content, **fields):
    compressed = zstd_frames.compress(content)
    return marker(size=len(compressed), **fields) + compressed


def write(path, *frames):
    data, before = marker(), 0
    for number, frame in enumerate(frames):
        count = sum(launch.get("kind", 0) == 0 for launch in frame.get("launches", []))
        count += sum(loss["launches"] for loss in frame.get("losses", []))
        data += seal(
            pack_frame(frame), frames_before=number, launches_before=before, launches=count
        )
        before += count
    Path(path).write_bytes(data)
    return path
