"""From bytes to typed columns in memory."""

import gzip
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import polars
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet
from harness import DATA, WORK, heading, race, timer, worker_timer
from tasks import kdd_names


def made(name: str, write: Callable[[Path], object]) -> Path:
    path = WORK / name
    if not path.exists():
        write(WORK / "partial")
        (WORK / "partial").rename(path)
    return path


def flows() -> Path:
    """KDD Cup 99's 10% file four times over, with a header: two million records of short cells."""
    records = DATA / "kddcup99" / "kddcup.data_10_percent.gz"
    return made(
        "flows.csv", lambda path: path.write_bytes(",".join([*kdd_names(), "label\n"]).encode() + gzip.decompress(records.read_bytes()) * 4)
    )


def cic() -> Path:
    """The corrected CICIDS2017 sample sixteen times over: long decimals, addresses and times."""

    def write(path: Path) -> None:
        files = [gzip.decompress(file.read_bytes()).partition(b"\n") for file in sorted((DATA / "cicids2017-improved").iterdir())]
        path.write_bytes(files[0][0] + b"\n" + b"".join(file[2] for file in files) * 16)

    return made("cic.csv", write)


def read_polars(path: Path) -> polars.DataFrame:
    return polars.read_csv(path, infer_schema_length=10_000)


def compress(source: Path, path: Path) -> None:
    with source.open("rb") as plain, gzip.open(path, "wb", compresslevel=6) as packed:
        shutil.copyfileobj(plain, packed)


def write_zeek_json(path: Path) -> None:
    path.write_bytes((DATA / "zeek" / "zat-json-conn.log").read_bytes() * 10_000)


def run() -> None:
    heading("Reading")
    text = {"polars": read_polars, "pyarrow": pyarrow.csv.read_csv}
    lines = {"polars": polars.read_ndjson, "pyarrow": pyarrow.json.read_json}
    columnar = {"polars": polars.read_parquet, "pyarrow": pyarrow.parquet.read_table}
    for path, readers in (
        (flows(), text),
        (cic(), text),
        (made("flows-quoted.csv", lambda path: read_polars(flows()).write_csv(path, quote_style="non_numeric")), text),
        (made("flows.csv.gz", partial(compress, flows())), text),
        (made("cic.csv.gz", partial(compress, cic())), text),
        (made("flows.jsonl", lambda path: read_polars(flows()).head(300_000).write_ndjson(path)), lines),
        (made("zeek.jsonl", write_zeek_json), lines),
        (made("flows.parquet", lambda path: read_polars(flows()).write_parquet(path)), columnar),
    ):
        race(
            f"{path.name}, {path.stat().st_size / 1e6:.0f} MB",
            worker_timer("read", path),
            {name: timer(partial(read, path)) for name, read in readers.items()},
        )
