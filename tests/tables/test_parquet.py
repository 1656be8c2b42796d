import gzip

import pytest
from arro3.core import Array, DataType, Field, Table, list_array, struct_array
from arro3.io import write_parquet

from holoeval import InputError
from holoeval.tables import limits, parquet_rows, read_table

PICTURE = b"\x89PNG\r\n"


def written(tmp_path, compression="snappy", **columns):
    write_parquet(Table.from_pydict(columns), tmp_path / "a.parquet", compression=compression)
    return tmp_path / "a.parquet"


def read(path):
    return [row.values for row in read_table(path, lambda cells: True).rows]


def texts(*values):
    return Array(values, DataType.string())


@pytest.mark.parametrize("compression", ["snappy", "zstd(3)"])
def test_every_type_becomes_text(tmp_path, compression):
    path = written(
        tmp_path,
        compression,
        input=texts("007", None),
        narrow=Array([0.1, float("nan")], DataType.float32()),
        wide=Array([7.0, 0.00001], DataType.float64()),
        flag=Array([True, False], DataType.bool()),
        choices=list_array(Array([0, 2, 2], DataType.int32()), texts("a", "b")),
    )
    assert read(path) == [
        {"input": "007", "narrow": "0.1", "wide": "7", "flag": "true", "choices": ["a", "b"]},
        {"input": "", "narrow": "", "wide": "0.00001", "flag": "false", "choices": []},
    ]


def test_a_picture_keeps_its_bytes_below_the_table(tmp_path):
    fields = [Field("bytes", DataType.binary()), Field("path", DataType.string())]
    image = struct_array([Array([PICTURE], DataType.binary()), texts("a.png")], fields=fields)
    path = written(tmp_path, image=image)
    assert list(parquet_rows(path)) == [{"image": {"bytes": PICTURE, "path": "a.png"}}]
    assert read(path) == [{"image": "<picture>"}]


def test_it_may_be_gzipped(tmp_path):
    packed = tmp_path / "a.parquet.gz"
    packed.write_bytes(gzip.compress(written(tmp_path, input=texts("q")).read_bytes()))
    assert read(packed) == [{"input": "q"}]


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data[:4] + data[-20:]])
def test_a_damaged_file_is_explained(tmp_path, damage):
    path = written(tmp_path, input=texts("q"))
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match="damaged"):
        read(path)


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_ROWS", "MAX_CELLS"])
def test_a_small_file_that_unpacks_past_a_limit_is_refused(tmp_path, monkeypatch, limit):
    path = written(tmp_path, input=texts(*["the same"] * 20_000))
    monkeypatch.setattr(limits, limit, 10_000)
    assert path.stat().st_size < 10_000
    with pytest.raises(InputError, match="more than"):
        read(path)


def test_values_inside_lists_and_dictionaries_count_towards_the_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 1000)
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    long_list = list_array(Array([0, 2000], DataType.int32()), texts(*"a" * 2000))
    repeated = texts(*["a" * 5000] * 100).cast(DataType.dictionary(DataType.int32(), DataType.string()))
    for column in (long_list, repeated):
        with pytest.raises(InputError, match="more than"):
            read(written(tmp_path, input=column))
