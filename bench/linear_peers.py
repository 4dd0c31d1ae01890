"""LIBLINEAR and VLFeat behind one signature: a tolerance goes in, weights and bias come out."""

import ctypes
from collections.abc import Callable
from ctypes import POINTER, Structure, c_double, c_int, c_uint64, c_void_p
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

Vector = NDArray[np.float64]
Fit = Callable[[float], tuple[Vector, float]]


def with_sklearn(x: Any, y: Vector, loss: str, lam: float, dual: bool) -> Fit:
    def fit(tolerance: float) -> tuple[Vector, float]:
        options = {"C": 1 / (lam * len(y)), "tol": tolerance, "dual": dual, "max_iter": 5000 if dual else 100, "random_state": 0}
        model = LinearSVC(loss="hinge", **options) if loss == "hinge" else LogisticRegression(solver="liblinear", **options)
        model.fit(x, y)
        return model.coef_[0], model.intercept_[0]

    return fit


class Problem(Structure):
    _fields_ = (("l", c_int), ("n", c_int), ("y", c_void_p), ("x", c_void_p), ("bias", c_double))


class Parameter(Structure):
    """As linear.h of LIBLINEAR 2.3 has it."""

    _fields_ = (
        ("solver_type", c_int),
        ("eps", c_double),
        ("C", c_double),
        ("nr_weight", c_int),
        ("weight_label", c_void_p),
        ("weight", c_void_p),
        ("p", c_double),
        ("init_sol", c_void_p),
    )


def with_liblinear(x: Any, y: Vector, loss: str, lam: float, dual: bool) -> Fit:
    """LIBLINEAR's own train(). The records are put in its format beforehand, outside the timing."""
    library = ctypes.CDLL("liblinear.so.4")
    library.train.restype = c_void_p
    silence = ctypes.CFUNCTYPE(None, ctypes.c_char_p)(lambda _: None)
    count, width = x.shape
    rows = scipy.sparse.hstack([scipy.sparse.csr_matrix(x), np.ones((count, 2))], format="csr")  # the bias, and the end mark
    rows.sort_indices()
    nodes = np.zeros(rows.nnz, np.dtype([("index", np.int32), ("value", np.float64)], align=True))
    nodes["index"], nodes["value"] = np.where(rows.indices > width, -1, rows.indices + 1), rows.data
    starts = rows.indptr[:-1].astype(np.int64) * nodes.itemsize
    solver = {("hinge", True): 3, ("logistic", True): 7, ("logistic", False): 0}[loss, dual]

    class Model(Structure):
        _fields_ = (("param", Parameter), ("nr_class", c_int), ("nr_feature", c_int), ("w", POINTER(c_double)), ("label", POINTER(c_int)))

    def fit(tolerance: float) -> tuple[Vector, float]:
        library.set_print_string_function(silence)
        ctypes.CDLL(None).srand(1)
        addresses = starts + nodes.ctypes.data
        problem = Problem(count, width + 1, y.ctypes.data, addresses.ctypes.data, 1)
        handle = c_void_p(library.train(ctypes.byref(problem), ctypes.byref(Parameter(solver, tolerance, 1 / (lam * count)))))
        model = ctypes.cast(handle, POINTER(Model)).contents
        w = np.ctypeslib.as_array(model.w, (width + 1,)) * model.label[0]
        library.free_and_destroy_model(ctypes.byref(handle))
        return w[:-1], w[-1]

    return fit


def with_vlfeat(x: Vector, y: Vector, loss: str, lam: float) -> Fit:
    """VLFeat's SDCA, for at most 200 epochs. It takes dense data only."""
    library, sdca = ctypes.CDLL("libvl.so"), 2
    library.vl_svm_new.restype, library.vl_svm_get_bias.restype = c_void_p, c_double
    library.vl_svm_get_model.restype = POINTER(c_double)

    def fit(tolerance: float) -> tuple[Vector, float]:
        svm = c_void_p(
            library.vl_svm_new(
                sdca, c_void_p(x.ctypes.data), c_uint64(x.shape[1]), c_uint64(len(y)), c_void_p(y.ctypes.data), c_double(lam)
            )
        )
        library.vl_svm_set_loss(svm, {"hinge": 0, "logistic": 4}[loss])
        library.vl_svm_set_epsilon(svm, c_double(tolerance))
        library.vl_svm_set_max_num_iterations(svm, c_uint64(200 * len(y)))
        library.vl_svm_train(svm)
        w, b = np.ctypeslib.as_array(library.vl_svm_get_model(svm), (x.shape[1],)).copy(), library.vl_svm_get_bias(svm)
        library.vl_svm_delete(svm)
        return w, b

    return fit
