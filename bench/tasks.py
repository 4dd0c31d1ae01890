"""The public data sets, as the benchmarks use them."""

from typing import Any

import numpy as np
import pandas as pd
from harness import DATA
from sklearn.compose import ColumnTransformer
from sklearn.datasets import load_svmlight_file
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler


def kdd_names() -> list[str]:
    return list(pd.read_csv(DATA / "nsl-kdd" / "Field Names.csv", header=None)[0])


def nsl_kdd(file: str) -> pd.DataFrame:
    """The 41 features, and the attack's name in `family`."""
    return pd.read_csv(DATA / "nsl-kdd" / file, names=[*kdd_names(), "family", "difficulty"]).drop(columns="difficulty")


def libsvm(file: str) -> tuple[Any, Any]:
    x, y = load_svmlight_file(str(DATA / "libsvm" / file))
    x.indices, x.indptr = x.indices.astype(np.int32), x.indptr.astype(np.int32)
    return x, y


def signed_log(values: Any) -> Any:
    values = np.nan_to_num(np.asarray(values, float), posinf=0, neginf=0)
    return np.copysign(np.log1p(np.abs(values)), values)


def encoder(features: pd.DataFrame) -> Any:
    """What the peers get: numbers logged and standardized, text one-hot. Fitted on features."""
    numeric = list(features.select_dtypes("number"))
    return ColumnTransformer(
        [("numbers", make_pipeline(FunctionTransformer(signed_log), StandardScaler()), numeric)],
        remainder=OneHotEncoder(handle_unknown="ignore", max_categories=100, sparse_output=False),
    ).fit(features)
