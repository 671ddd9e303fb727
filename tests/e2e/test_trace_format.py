"""The trace format, against a reader and a writer that follow docs/format.md."""

import gzip
import hashlib
import json
import resource
import struct

import pytest
import trace_format as tf
import zstd_frames
from harness import DATA, KWATCH, kwatch, report, run

GOLDEN = DATA / "format1.kwatch"
GOLDEN_LAUNCHES, GOLDEN_LOST = 3016, 15
# 16,000 launches of a PyTorch training loop on an H200.
TRAINING = DATA / "training_steps.kwatch"
MEMORY_CAP = 1 << 30


def convert(source, tmp_path):
    kwatch("convert", source, "-o", tmp_path / "converted.kwatch")
    return tmp_path / "converted.kwatch"


def launches(count=3, **fields):
    return [dict(start=i * 900, duration=500, name="k", timer=1) | fields for i in range(count)]


def write_content(path, content):
    path.write_bytes(tf.marker() + tf.seal(content))
    return path


def refusal(path):
    def cap_memory():
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))

    done = kwatch("report", path, status=2, preexec_fn=cap_memory)
    assert done.stderr.count("\n") == 1 and str(path) in done.stderr
    return done.stderr


def test_the_golden_trace_still_holds_what_it_did(tmp_path):
    """If this fails, the format has changed. The trace and the digest must never be made anew."""
    for path in GOLDEN, convert(GOLDEN, tmp_path):
        content = tf.read(path)
        # What has been added to the format since reads as nothing.
        assert (
            content.pop("activities") == content.pop("arguments") == content.pop("failures") == []
        )
        assert content.pop("node_samples") == []
        assert not any(row.pop("code_flags") | row.pop("ptx_target") for row in content["launches"])
        digest = hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
        assert digest == "b8c1449c9da6476b8b20c90ec77fb6576ef875f6a86c49970cfea164cc9f5d74"
    result = report(GOLDEN)
    assert (result["launches"], result["lost"]) == (GOLDEN_LAUNCHES, GOLDEN_LOST)


def test_a_trace_from_another_writer_reads_the_same(tmp_path):
    content = tf.read(GOLDEN)
    assert tf.read(convert(tf.write(tmp_path / "other.kwatch", content), tmp_path)) == content


def test_a_pytorch_run_takes_under_four_bytes_a_launch(tmp_path):
    assert convert(TRAINING, tmp_path).stat().st_size < 4 * report(TRAINING)["launches"]


def test_zstd_reads_a_trace():
    with GOLDEN.open("rb") as trace:
        assert "NVIDIA H200" in run("zstd", "-dc", stdin=trace, errors="replace").stdout


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zstd_frames.compress])
def test_a_trace_is_known_by_its_content(pack, tmp_path):
    data = GOLDEN.read_bytes()
    (tmp_path / "packed").write_bytes(pack(data[:5000]) + pack(data[5000:]))
    assert report(tmp_path / "packed")["launches"] == GOLDEN_LAUNCHES


@pytest.mark.parametrize("pack", [gzip.compress, zstd_frames.compress])
def test_cut_compression_is_an_error(pack, tmp_path):
    (tmp_path / "packed").write_bytes(pack(GOLDEN.read_bytes())[:-20])
    assert "cut short" in refusal(tmp_path / "packed")


def test_a_trace_can_come_through_a_pipe():
    done = run("sh", "-c", 'cat "$1" | "$0" report --json -', KWATCH, GOLDEN)
    assert json.loads(done.stdout)["launches"] == GOLDEN_LAUNCHES


@pytest.mark.parametrize("frame", [1, 2, 3])
def test_a_damaged_frame_is_counted_and_the_report_says_so(frame, tmp_path):
    pieces = tf.split(GOLDEN.read_bytes())
    pieces[frame] = pieces[frame][:100] + b"scratch" + pieces[frame][107:]
    path = tmp_path / "damaged.kwatch"
    path.write_bytes(b"".join(pieces))
    result = report(path)
    assert 0 < result["launches"] < GOLDEN_LAUNCHES
    assert result["launches"] + result["lost"] == GOLDEN_LAUNCHES + GOLDEN_LOST
    assert "damaged" in kwatch("report", path).stdout


def test_damage_of_unknown_extent_is_reported_too(tmp_path):
    path = tmp_path / "cut.kwatch"
    path.write_bytes(TRAINING.read_bytes() + tf.marker()[:30])
    assert "damaged" in kwatch("report", path).stdout


def test_a_hole_is_no_finding(tmp_path):
    steady = [
        dict(call=i * 20000, start=i * 20000 + 5000, duration=10000 + i * 7 % 64, name="k", timer=1)
        for i in range(3000)
    ]
    path = tmp_path / "holed.kwatch"
    tf.write(path, *({"launches": steady[i : i + 500]} for i in range(0, 3000, 500)))
    pieces = tf.split(path.read_bytes())
    path.write_bytes(b"".join(pieces[:3] + pieces[5:]))
    for trace in path, convert(path, tmp_path):
        result = report(trace)
        assert (result["launches"], result["lost"], result["findings"]) == (2000, 1000, [])


def test_new_tables_columns_and_kinds_of_span_are_skipped(tmp_path):
    frame = {"launches": launches(), "spans": [{"kind": 0}, {"kind": 77}]}
    tables = tf.parse_tables(tf.pack_frame(frame))
    for table in tf.SHAPES, tf.LAUNCHES:
        tables[table] += [[2**63] * 3] * 30
    tables[200] = [[1, 2, 3, 4, 5]]
    later = write_content(
        tmp_path / "a.kwatch", b"".join(map(tf.pack_table, *zip(*tables.items(), strict=True)))
    )
    plain = tf.write(tmp_path / "b.kwatch", frame | {"spans": [{"kind": 0}]})
    assert tf.read(convert(later, tmp_path)) == tf.read(plain)


def test_a_newer_format_is_named(tmp_path):
    (tmp_path / "new.kwatch").write_bytes(tf.marker(version=2) + b"anything")
    assert "has format 2" in refusal(tmp_path / "new.kwatch")


@pytest.mark.parametrize(
    ("data", "words"), [(b"", "empty"), (b"\1\2\0" * 99, "not a kwatch trace")]
)
def test_a_file_that_is_no_trace_is_refused(data, words, tmp_path):
    (tmp_path / "bad.kwatch").write_bytes(data)
    assert words in refusal(tmp_path / "bad.kwatch")


def test_a_frame_over_the_limit_is_refused(tmp_path):
    (tmp_path / "big.kwatch").write_bytes(tf.marker() + tf.marker(size=2**32 - 1))
    assert "limit of 64 MiB" in refusal(tmp_path / "big.kwatch")


def test_a_frame_that_would_unpack_to_over_the_limit_is_skipped(tmp_path):
    path = tmp_path / "a.kwatch"
    path.write_bytes(tf.marker() + tf.seal(bytes(2**26 + 1), launches=7))
    assert report(path)["lost"] == 7


@pytest.mark.parametrize("table", [tf.SHAPES, tf.LAUNCHES, tf.SIDE_TABLES["facts"]])
def test_too_many_rows_are_refused(table, tmp_path):
    content = struct.pack("<BBI", table, 20, 2**32 - 1) + bytes(20)
    assert "over the limit" in refusal(write_content(tmp_path / "rows.kwatch", content))


def test_too_many_shapes_are_refused(tmp_path):
    def frame(number, rows=2**18):
        grid_x, grid_y = b"\1" + b"\2" * rows, b"\1" + bytes([2 * number]) + bytes(rows - 1)
        content = struct.pack("<BBI", tf.SHAPES, 17, rows) + bytes(2) + grid_x + grid_y + bytes(13)
        return tf.seal(content, frames_before=number)

    (tmp_path / "shapes.kwatch").write_bytes(tf.marker() + b"".join(map(frame, range(17))))
    assert "limit of 4194304 different" in refusal(tmp_path / "shapes.kwatch")


def test_too_many_names_are_refused_before_they_are_analysed(tmp_path):
    """Analysing them would take three times the memory that a refusal is given."""
    with (tmp_path / "names.csv").open("w") as file:
        file.write("kernel,duration_ns\n")
        file.writelines(f"k{i},5\n" for i in range(2**22))
    assert "more different names than kwatch takes" in refusal(tmp_path / "names.csv")


@pytest.mark.parametrize("repeats", [0, 2_500_000])
def test_many_names_within_the_limit_are_all_read_once(repeats, tmp_path):
    rows = "".join(f"k{i},5\n" for i in range(150_000)) + "k0,5\n" * repeats
    (tmp_path / "names.csv").write_text("kernel,duration_ns\n" + rows)
    trace = convert(tmp_path / "names.csv", tmp_path)
    assert report(trace, "--kernel", "k149999")["launches"] == 150_000 + repeats


def test_a_name_over_the_limit_is_refused(tmp_path):
    path = tmp_path / "name.kwatch"
    assert report(tf.write(path, {"launches": launches(name="k" * 2**20)}))["launches"] == 3
    tf.write(path, {"launches": launches(name="k" * (2**20 + 1))})
    assert "a name is over the limit" in refusal(path)
