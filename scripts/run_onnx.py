"""Score records with ONNX Runtime, for the test that compares it with rarebit.

usage: python scripts/run_onnx.py GRAPH < RECORDS

RECORDS is a JSON array of flat objects. It prints an array of results.
"""

import json
import sys
from typing import Any

import numpy as np
import onnx
import onnxruntime


def column(name: str, kind: str, width: int, records: list[dict[str, Any]]) -> Any:
    if kind == "tensor(string)":
        return np.array([[str(record.get(name, ""))] for record in records], object)
    if name == "features":
        return np.array([[record.get(str(index), 0) for index in range(width)] for record in records], np.float32)
    precision = np.float64 if kind == "tensor(double)" else np.float32
    return np.array([[record.get(name, np.nan)] for record in records], precision)


if __name__ == "__main__":
    np.seterr(over="ignore")  # a number past float32 becomes infinite, as in rarebit
    onnx.checker.check_model(sys.argv[1], full_check=True)
    session, given = onnxruntime.InferenceSession(sys.argv[1]), json.load(sys.stdin)
    outputs = session.run(
        ["score", "probability", "alert"], {i.name: column(i.name, i.type, i.shape[1], given) for i in session.get_inputs()}
    )
    json.dump([{"score": float(s), "probability": float(p), "alert": bool(a)} for s, p, a in zip(*outputs, strict=True)], sys.stdout)
