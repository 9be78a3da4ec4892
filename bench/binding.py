"""A small ctypes binding of libmercer, for the benchmark scripts. It mirrors src/mercer.h.

The library is the file that MERCER_LIBRARY names, or else the one built in the current folder.
"""

from __future__ import annotations

import ctypes as c
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

TYPES = {"uint8": 1, "float32": 2, "float64": 3}
ISAS = ("best", "generic", "avx2", "avx512", "neon")
KERNELS = ("default", "linear", "poly", "gaussian", "distance")
NORMALIZATIONS = ("default", "none", "unit", "zscore")
METRICS = ("default", "euclidean", "cosine", "columns")
PROTOCOLS = ("kfold", "loo", "first", "test")
FEATURES = {"pixels": 1, "gradients": 2, "illumination": 4}
PRECISIONS = {"f32": 2, "f64": 3}


def _fields(**types: Any) -> list[tuple[str, Any]]:
    return list(types.items())


class View(c.Structure):
    """mercer_view, and mercer_matrix, which has the same layout."""

    _fields_ = _fields(
        data=c.c_void_p,
        rows=c.c_size_t,
        cols=c.c_size_t,
        stride=c.c_size_t,
        type=c.c_int,
    )


class Context(c.Structure):
    _fields_ = _fields(
        isa=c.c_int,
        threads=c.c_size_t,
        memory=c.c_size_t,
        workspace=c.c_void_p,
        workspace_size=c.c_size_t,
        callbacks=c.c_void_p * 4,
        user=c.c_void_p,
        measure=c.c_bool,
        workspace_least=c.c_size_t,
        workspace_best=c.c_size_t,
        message=c.c_char * 320,
        internal=c.c_void_p * 32,  # more than the library uses
    )


class Buffer(c.Structure):
    _fields_ = _fields(
        data=c.c_void_p, size=c.c_size_t, capacity=c.c_size_t, owned=c.c_bool
    )


class Kernel(c.Structure):
    _fields_ = _fields(
        type=c.c_int,
        degree=c.c_uint,
        gamma=c.c_double,
        coef0=c.c_double,
        sigma=c.c_double,
        normalize=c.c_int,
    )


class Samples(c.Structure):
    _fields_ = _fields(
        values=View, width=c.c_size_t, height=c.c_size_t, labels=c.POINTER(c.c_char_p)
    )


class FitOptions(c.Structure):
    _fields_ = _fields(
        method=c.c_char_p,
        dim=c.c_size_t,
        dim2d=c.c_size_t,
        kernel=Kernel,
        sigma_columns=c.c_double,
        columns=c.c_bool,
        landmarks=c.c_size_t,
        metric=c.c_int,
        features=c.c_uint,
        mirror=c.c_bool,
        alpha=c.c_double,
        beta=c.c_double,
        power=c.c_double,
        ridge=c.c_double,
        false_accept=c.c_double,
        seed=c.c_uint32,
        precision=c.c_int,
    )


class ModelInfo(c.Structure):
    _fields_ = _fields(
        version=c.c_uint,
        options=FitOptions,
        input_type=c.c_int,
        width=c.c_size_t,
        height=c.c_size_t,
        input_length=c.c_size_t,
        samples=c.c_size_t,
        classes=c.c_size_t,
        enrolled=c.c_size_t,
        feature_length=c.c_size_t,
        threshold=c.c_double,
        threshold_rule=c.c_char_p,
        eigenvalues=View,
        near_identity=c.c_bool,
        exported=c.c_bool,
    )


class Match(c.Structure):
    _fields_ = _fields(
        label=c.c_char_p,
        class_index=c.c_size_t,
        sample=c.c_size_t,
        distance=c.c_double,
        known=c.c_bool,
    )


class Protocol(c.Structure):
    _fields_ = _fields(
        type=c.c_int, count=c.c_size_t, seed=c.c_uint32, test=c.POINTER(Samples)
    )


class Score(c.Structure):
    _fields_ = _fields(
        dim=c.c_size_t,
        outcomes=c.c_void_p,
        choices=c.c_void_p,
        errors=c.c_size_t,
        total=c.c_size_t,
        folds=c.c_size_t,
        mean_distance=c.c_double,
        near_identity=c.c_bool,
    )


class _Handle(c.Structure):
    """mercer_model."""

    _fields_ = _fields(data=c.c_void_p, size=c.c_size_t)


class _DatasetOptions(c.Structure):
    _fields_ = _fields(
        width=c.c_size_t,
        height=c.c_size_t,
        max_pixels=c.c_size_t,
        labels=c.c_char_p,
        label_regex=c.c_char_p,
        unlabelled=c.c_bool,
    )


class _Dataset(c.Structure):
    _fields_ = _fields(samples=Samples, rest=c.c_void_p * 32)


class MercerError(RuntimeError):
    """A call failed; the text is the context's message."""


def view(array: Array) -> View:
    """One row per first index of a contiguous array, which must outlive the view."""
    if not array.flags.c_contiguous:
        raise ValueError("the array is not contiguous")
    rows = len(array)
    return View(array.ctypes.data, rows, array.size // rows, 0, TYPES[array.dtype.name])


def array_of(source: View) -> Array:
    """A copy of a view whose rows have no gaps."""
    dtype = np.dtype(next(name for name, code in TYPES.items() if code == source.type))
    raw = c.string_at(source.data, source.rows * source.cols * dtype.itemsize)
    return np.frombuffer(raw, dtype).reshape(source.rows, source.cols).copy()


def samples(array: Array, labels: Sequence[Any] | Array | None = None) -> Samples:
    """An n x h x w array of images, or n x d vectors, which must outlive the result."""
    height, width = array.shape[1:] if array.ndim == 3 else (0, 0)
    result = Samples(view(array), width, height)
    if labels is not None:
        result.labels = (c.c_char_p * len(labels))(
            *(str(label).encode() for label in labels)
        )
    return result


def fit_options(**given: Any) -> FitOptions:
    """Options as on the command line, such as method="kfd", features="gradients,pixels"."""
    options = FitOptions()
    for name, value in given.items():
        if name == "method":
            options.method = value.encode()
        elif name == "kernel":
            options.kernel.type = KERNELS.index(value)
        elif name == "normalize":
            options.kernel.normalize = NORMALIZATIONS.index(value)
        elif name == "metric":
            options.metric = METRICS.index(value)
        elif name == "features":
            options.features = sum(FEATURES[part] for part in value.split(","))
        elif name == "precision":
            options.precision = PRECISIONS[value]
        elif hasattr(Kernel, name):
            setattr(options.kernel, name, value)
        elif hasattr(FitOptions, name):
            setattr(options, name, value)
        else:
            raise TypeError(f"no option is called {name}")
    return options


class Mercer:
    """The library and one context."""

    def __init__(self, threads: int = 1, isa: str = "best", memory: int = 0) -> None:
        built = sorted(Path("out").glob("libmercer.so*")) + sorted(
            Path("out").glob("*.dylib")
        )
        path = os.environ.get("MERCER_LIBRARY") or (str(built[-1]) if built else None)
        if path is None:
            raise MercerError(
                "run from a folder where make has run, or set MERCER_LIBRARY"
            )
        self.library = c.CDLL(path)
        self.context = Context(isa=ISAS.index(isa), threads=threads, memory=memory)

    def bind(
        self, name: str, *arguments: Any, idle: bool = False
    ) -> Callable[[], None]:
        """mercer_NAME(context, arguments...) as a function, with little overhead to time.
        If `idle`, the arguments go to a function that ignores them, which leaves that overhead."""
        function = (
            c.CDLL(None).getpagesize
            if idle
            else getattr(self.library, f"mercer_{name}")
        )
        everything = (c.byref(self.context), *arguments)

        def call() -> None:
            if function(*everything) and not idle:
                raise MercerError(self.context.message.decode())

        return call

    def read(
        self, path: str | Path, width: int = 0, height: int = 0
    ) -> tuple[Array, Array]:
        """A labelled image set as an n x h x w array and its labels."""
        dataset, options = _Dataset(), _DatasetOptions(width, height)
        self.bind(
            "dataset_read", os.fsencode(path), c.byref(options), c.byref(dataset)
        )()
        found = dataset.samples
        images = array_of(found.values).reshape(-1, found.height, found.width)
        labels = np.array([found.labels[i].decode() for i in range(len(images))])
        self.library.mercer_dataset_free(c.byref(dataset))
        return images, labels

    def bind_fit(
        self, array: Array, labels: Sequence[Any] | Array | None = None, **options: Any
    ) -> Callable[[], Model]:
        """A fit whose arguments are converted beforehand. The array must outlive it."""
        arguments = c.byref(fit_options(**options)), c.byref(samples(array, labels))

        def fit() -> Model:
            buffer = Buffer()
            self.bind("fit", *arguments, c.byref(buffer))()
            return Model(self, buffer)

        return fit

    def fit(
        self, array: Array, labels: Sequence[Any] | Array | None = None, **options: Any
    ) -> Model:
        data = np.ascontiguousarray(array)
        return self.bind_fit(data, labels, **options)()

    def evaluate(
        self,
        array: Array,
        labels: Array,
        protocol: str,
        dims: Sequence[int] = (0,),
        **options: Any,
    ) -> list[Score]:
        """One score per dimension; `protocol` is loo, first:K or kfold:K."""
        data = np.ascontiguousarray(array)
        name, _, count = protocol.partition(":")
        scores = (Score * len(dims))(*(Score(dim) for dim in dims))
        self.bind(
            "evaluate",
            c.byref(fit_options(**options)),
            c.byref(samples(data, labels)),
            c.byref(Protocol(PROTOCOLS.index(name), int(count or 0))),
            scores,
            c.c_size_t(len(dims)),
        )()
        return list(scores)


class Model:
    """A fitted model. It is opened, which checks it, only when it is first used."""

    def __init__(self, mercer: Mercer, buffer: Buffer) -> None:
        self.mercer, self.buffer, self._handle = mercer, buffer, _Handle()

    def __del__(self) -> None:
        self.mercer.library.mercer_buffer_free(
            c.byref(self.mercer.context), c.byref(self.buffer)
        )

    def bind(
        self, name: str, *arguments: Any, idle: bool = False
    ) -> Callable[[], None]:
        """mercer_NAME(context, model, arguments...) as a function."""
        handle = c.byref(self._handle)
        if not self._handle.data:
            data, size = c.c_void_p(self.buffer.data), c.c_size_t(self.buffer.size)
            self.mercer.bind("model_open", data, size, handle)()
        return self.mercer.bind(name, handle, *arguments, idle=idle)

    def describe(self) -> ModelInfo:
        info = ModelInfo()
        self.bind("model_describe", c.byref(info))()
        return info

    def predict(self, probes: Array) -> list[Match]:
        """The nearest class of each probe. The labels point into the model."""
        data, matches = np.ascontiguousarray(probes), (Match * len(probes))()
        self.bind("predict", None, view(data), matches)()
        return list(matches)

    def transform(self, probes: Array) -> Array:
        data = np.ascontiguousarray(probes)
        features = np.empty((len(data), self.describe().feature_length))
        self.bind("transform", view(data), view(features))()
        return features

    def enroll(self, array: Array, labels: Sequence[Any] | Array) -> Model:
        data, buffer = np.ascontiguousarray(array), Buffer()
        self.bind("enroll", c.byref(samples(data, labels)), c.byref(buffer))()
        return Model(self.mercer, buffer)
