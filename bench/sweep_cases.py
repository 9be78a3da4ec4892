"""The inputs and cases that sweep.py times."""

from __future__ import annotations

import ctypes as c
import gzip
import json
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import binding
import numpy as np
import sweep_peak
from binding import Array, Mercer, view
from PIL import Image
from scipy import linalg, ndimage
from scipy.sparse.linalg import eigsh

Call = Callable[[], object]

PROGRAM = os.environ.get("MERCER_PROGRAM", "./mercer")
SHOTS, TRAINED = 10, 5

# Classes, image width and height, and the side of one photo.
SIZES = {
    "tiny": (3, 12, 14, 32),
    "usual": (40, 46, 56, 400),
    "large": (123, 83, 101, 1270),
}

# Each method's name in the reference (if it is there), and its options.
METHODS: dict[str, tuple[str | None, dict[str, Any]]] = {
    "pca": ("pca", {"dim": 50}),
    "kpca": ("kpca --kernel gaussian", {"dim": 50}),
    "kpca poly": ("kpca --kernel poly --degree 3", {"dim": 50, "kernel": "poly"}),
    **{name: (name, {"dim": 8}) for name in ("u2d-pca", "u2d-kpca", "2d2pca")},
    **{
        f"b2d-{kind}-{n}": (f"b2d-{kind}-{n}", {"dim": 50})
        for kind in ("pca", "kpca")
        for n in (1, 2)
    },
    **{name: (name, {"dim": 50}) for name in ("pc2a", "epc2a", "spca")},
    **{name: (None, {}) for name in ("fisher", "kfd", "ica", "auto")},
    **{
        f"kfd {front}": (None, {"features": front})
        for front in ("gradients", "illumination")
    },
}

# Most methods refit for each image left out, which takes minutes on all but the tiny input.
LEFT_OUT = {
    "tiny": tuple(METHODS),
    "usual": ("pca", "kpca poly", "kpca", "u2d-pca", "spca", "kfd"),
    "large": ("pca", "kpca poly"),
}


class Case(NamedTuple):
    name: str
    prepare: Callable[[], Call]  # makes our call, outside the timing
    peer_name: str = ""
    peer: Call | None = None
    goal: float = 1
    repeats: int = 1  # the peer does one of this many equal folds
    slow: bool = False  # left out on the generic ISA, unless everything is asked for
    process: bool = False
    work: list[sweep_peak.Work] | None = None


class Inputs:
    """Smooth patterns with smooth and fine noise, which gives a spectrum like that of faces."""

    def __init__(self, size: str, folder: Path, oracle: dict[str, Any] | None) -> None:
        self.size, self.folder, self.oracle = size, folder, oracle
        classes, width, height, side = SIZES[size]
        random = np.random.default_rng(1)

        def field(*shape: int) -> Array:
            layers = (
                blur
                * ndimage.gaussian_filter(random.normal(size=shape), (0, blur, blur))
                for blur in (1, 3, 8)
            )
            return np.asarray(60 * sum(layers))

        patterns = np.repeat(field(classes, height, width), SHOTS, axis=0)
        self.images = np.clip(
            128 + patterns + field(*patterns.shape) / 2, 0, 255
        ).astype(np.uint8)
        self.labels = np.repeat(np.arange(classes), SHOTS)
        trains = np.arange(len(self.images)) % SHOTS < TRAINED
        self.train, self.train_labels = self.images[trains], self.labels[trains]
        self.probes = self.images[~trains]
        self.photo = np.clip(128 + field(1, side, side)[0], 0, 255).astype(np.uint8)
        self.rows = self.images.reshape(len(self.images), -1)
        for index, (image, label) in enumerate(zip(self.images, self.labels)):
            (folder / f"set/p{label}").mkdir(parents=True, exist_ok=True)
            Image.fromarray(image).save(folder / f"set/p{label}/{index}.pgm")


class Eigenpairs(c.Structure):
    _fields_ = (
        ("k", c.c_size_t),
        ("values", c.c_void_p),
        ("vectors", binding.View),
        ("rest", c.c_void_p * 4),
    )


Apply = c.CFUNCTYPE(c.c_bool, c.c_void_p, binding.View, binding.View)


class Operator(c.Structure):
    _fields_ = (
        ("n", c.c_size_t),
        ("type", c.c_int),
        ("apply", Apply),
        ("user", c.c_void_p),
    )


def numpy_operator(matrix: Array) -> Operator:
    def rows(block: binding.View) -> Array:
        stride = block.stride or block.cols
        values = c.c_double * ((block.rows - 1) * stride + block.cols)
        return np.ndarray(
            (block.rows, block.cols),
            float,
            values.from_address(block.data),
            strides=(8 * stride, 8),
        )

    def apply(_: int, vectors: binding.View, out: binding.View) -> bool:
        rows(out)[:] = rows(vectors) @ matrix
        return True

    return Operator(len(matrix), view(matrix).type, Apply(apply))


def run(*words: object) -> bytes:
    return subprocess.run(
        [str(word) for word in words], check=True, capture_output=True
    ).stdout


def isa_in_use(isa: str) -> str | None:
    try:
        return str(json.loads(run(PROGRAM, "info", "--json", "--isa", isa))["isa"])
    except subprocess.CalledProcessError:
        return None


def numpy_gaussian(x: Array, y: Array) -> Array:
    squares = (
        np.einsum("ij,ij->i", x, x)[:, None]
        + np.einsum("ij,ij->i", y, y)
        - 2 * (x @ y.T)
    )
    return np.asarray(np.exp(squares * (-1e-4 / x.shape[1])))


def matrix_cases(inputs: Inputs, mercer: Mercer) -> Iterator[Case]:
    n, d = inputs.rows.shape
    kernel = c.byref(binding.Kernel(gamma=1e-4 / d))
    for name, dtype, precision in (
        ("u8", np.uint8, np.float32),
        ("f32", np.float32, np.float32),
        ("f64", np.float64, np.float64),
    ):
        x, floats, out = (
            inputs.rows.astype(dtype),
            inputs.rows.astype(precision),
            np.empty((n, n), precision),
        )
        half, gallery = n // 2, binding.Buffer()
        mercer.bind("gallery_pack", kernel, view(x), view(out).type, c.byref(gallery))()
        for call, arguments, left in (
            ("gram", (kernel, view(x), view(out)), floats),
            ("gram_lower", (kernel, view(x), view(out)), floats),
            (
                "gram_cross",
                (kernel, view(x[:half]), view(x), view(out[:half])),
                floats[:half],
            ),
            (
                "gram_gallery",
                (view(x[:1]), c.byref(gallery), view(out[:1])),
                floats[:1],
            ),
        ):
            yield Case(
                f"{call} {name}",
                partial(mercer.bind, call, *arguments),
                "numpy",
                partial(numpy_gaussian, left, floats),
            )
        mercer.library.mercer_buffer_free(c.byref(mercer.context), c.byref(gallery))

    gram = numpy_gaussian(floats, floats)
    scratch, features = gram.copy(), floats[:, :50].astype(np.float64)
    neighbours = np.empty((n, 2))
    yield Case(
        "centre",
        partial(mercer.bind, "centre", view(scratch), None),
        "numpy",
        lambda: gram - gram.mean(0) - gram.mean(1)[:, None] + gram.mean(),
    )
    yield Case(
        "nearest",
        partial(
            mercer.bind,
            "nearest",
            view(features),
            view(features),
            c.c_size_t(1),
            c.c_void_p(neighbours.ctypes.data),
        ),
        "numpy",
        lambda: ((features**2).sum(1) / 2 - features @ features.T).argmin(1),
    )
    metric = np.eye(n) + gram / n
    arpack = partial(eigsh, gram, 10, which="LA", tol=1e-10)
    for name, k, matrices, peer_name, peer in (
        ("eigen", 10, (view(gram),), "arpack", arpack),
        ("eigen_operator", 10, (c.byref(numpy_operator(gram)),), "arpack", arpack),
        ("eigen", n, (view(gram),), "lapack", lambda: np.linalg.eigh(gram)),
        (
            "eigen_general",
            10,
            (view(gram), view(metric)),
            "lapack",
            lambda: linalg.eigh(
                gram, metric, subset_by_index=(n - 10, n - 1), check_finite=False
            ),
        ),
    ):
        values, vectors = np.empty(k), np.empty((n, k))
        pairs = c.byref(Eigenpairs(k, values.ctypes.data, view(vectors)))
        yield Case(
            f"{name} {'all' if k == n else k}",
            partial(mercer.bind, name, None, *matrices, pairs),
            peer_name,
            peer,
        )


def model_call(
    inputs: Inputs, mercer: Mercer, options: dict[str, Any], operation: str
) -> Call:
    """One operation on a fitted model. The closures keep every array alive."""
    fit = mercer.bind_fit(inputs.train, inputs.train_labels, **options)
    probes, matches = view(inputs.probes), (binding.Match * len(inputs.probes))()
    if operation == "fit":
        return fit
    if operation == "fit+batch":

        def both() -> None:
            fitted = fit()
            fitted.bind("predict", None, probes, matches)()

        return both
    model, probe, match = fit(), inputs.probes[:1], binding.Match()
    features, images = model.transform(inputs.probes), np.empty(inputs.probes.shape)

    def rewrite(name: str, *arguments: Any) -> object:
        buffer = binding.Buffer()
        model.bind(name, *arguments, c.byref(buffer))()
        return binding.Model(mercer, buffer)

    query = model.bind("predict", None, view(probe), c.byref(match))
    calls: dict[str, Call] = {
        "query": lambda: (query(), model),
        "batch": lambda: model.bind("predict", None, probes, matches)(),
        "transform": lambda: model.transform(inputs.probes),
        "reconstruct": lambda: model.bind(
            "reconstruct", view(features), view(images)
        )(),
        "enroll": lambda: model.enroll(probe, ["new"]),
        "remove": lambda: rewrite("remove", b"0"),
        "export": lambda: rewrite("export"),
    }
    return calls[operation]


def oracle_fold(
    inputs: Inputs, name: str, dim: int, trained: int | None
) -> Call | None:
    """The reference on one fold, with `trained` images of each class, or all images but one."""
    oracle, order = inputs.oracle, np.arange(len(inputs.images))
    if oracle is None:
        return None
    trains = order > 0 if trained is None else order % SHOTS < trained

    def fold() -> object:
        images = inputs.images / 255.0
        features = oracle["flat"](oracle["METHODS"][name](images[trains], dim)(images))
        return oracle["cdist"](features[~trains], features[trains]).argmin(axis=1)

    return fold


def method_cases(inputs: Inputs, mercer: Mercer) -> Iterator[Case]:
    for name, (reference, extra) in METHODS.items():
        options = {"method": name.split()[0], **extra}
        dim, heavy = extra.get("dim", 0), "2d-kpca" in name or name == "ica"
        operations = ["fit", "query", "batch"]
        if name in ("pca", "kpca", "auto"):
            operations += ["transform", "reconstruct", "enroll", "remove", "export"]
        for operation in operations:
            yield Case(
                f"{operation} {name}",
                partial(model_call, inputs, mercer, options, operation),
                slow=heavy,
            )
        if reference:
            yield Case(
                f"fit+batch {name}",
                partial(model_call, inputs, mercer, options, "fit+batch"),
                "oracle",
                oracle_fold(inputs, reference, dim, TRAINED),
                5,
                slow=heavy,
                work=sweep_peak.parts(
                    options["method"],
                    dim,
                    len(inputs.train),
                    len(inputs.probes),
                    *SIZES[inputs.size][1:3],
                ),
            )

        protocols: list[tuple[str, int | None, int]] = [("first:2", 2, 1)]
        if inputs.size != "large" or name in LEFT_OUT["large"]:
            protocols.append(("kfold:5", 8, 5))
        if name in LEFT_OUT[inputs.size]:
            protocols.append(("loo", None, len(inputs.images)))
        for protocol, trained, folds in protocols:
            call = partial(
                mercer.evaluate,
                inputs.images,
                inputs.labels,
                protocol,
                [dim],
                **options,
            )
            peer = oracle_fold(inputs, reference, dim, trained) if reference else None
            yield Case(
                f"eval {protocol} {name}",
                partial(partial, call),
                "oracle",
                peer,
                5,
                folds,
                slow=folds > 1,
            )


def reader_cases(inputs: Inputs, mercer: Mercer) -> Iterator[Case]:
    free = c.CDLL(None).free

    def read(name: str, path: Path, *sizes: c.c_size_t) -> None:
        matrix = binding.View()
        mercer.bind(name, os.fsencode(path), *sizes, c.byref(matrix))()
        free(c.c_void_p(matrix.data))

    def pillow(path: Path) -> object:
        return Image.open(path).convert("L")

    photo, small = Image.fromarray(inputs.photo), np.empty((14, 12), np.uint8)
    for kind in ("pgm", "png", "gif", "bmp", "jpg"):
        path = inputs.folder / f"photo.{kind}"
        photo.save(path)
        yield Case(
            f"read {kind}",
            partial(partial, read, "image_read", path, c.c_size_t(0), c.c_size_t(0)),
            "pillow",
            partial(pillow, path),
        )
    yield Case(
        "resize",
        partial(mercer.bind, "resize", view(inputs.photo), view(small)),
        "pillow",
        lambda: photo.resize((12, 14), Image.Resampling.BOX),
    )

    matrix, npy, text = (
        inputs.photo / 7,
        inputs.folder / "x.npy",
        inputs.folder / "x.csv",
    )
    idx = inputs.folder / "x-idx2-ubyte"
    np.save(npy, matrix)
    np.savetxt(text, matrix, "%.8g", ",")
    idx.write_bytes(
        b"\0\0\x08\x02"
        + np.array(matrix.shape, ">u4").tobytes()
        + inputs.photo.tobytes()
    )
    zipped = idx.with_suffix(".gz")
    zipped.write_bytes(gzip.compress(idx.read_bytes()))
    for kind, path, peer in (
        (
            "idx.gz",
            zipped,
            lambda: np.frombuffer(
                gzip.decompress(zipped.read_bytes()), np.uint8, offset=12
            ),
        ),
        ("npy", npy, lambda: np.load(npy)),
        ("csv", text, lambda: np.loadtxt(text, delimiter=",")),
        ("idx", idx, lambda: np.fromfile(idx, np.uint8, offset=12)),
    ):
        yield Case(
            f"read {kind}", partial(partial, read, "matrix_read", path), "numpy", peer
        )
    yield Case(
        "write npy",
        partial(mercer.bind, "matrix_write", os.fsencode(npy), view(matrix)),
        "numpy",
        lambda: np.save(npy, matrix),
    )
    folder = inputs.folder / "set"
    listing, paths = inputs.folder / "list.csv", sorted(folder.rglob("*.pgm"))
    listing.write_text("".join(f"{path};{path.parent.name}\n" for path in paths))
    for kind, source in (("folder", folder), ("list", listing)):
        yield Case(
            f"read {kind}",
            partial(partial, mercer.read, source),
            "pillow",
            lambda: [pillow(path) for path in paths],
        )


def spawn(*words: object) -> None:
    """With less of Python's own time than subprocess would add."""
    quiet = [
        (os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)
    ]
    command = [str(word) for word in words]
    if os.waitpid(os.posix_spawn(command[0], command, {}, file_actions=quiet), 0)[1]:
        raise RuntimeError(f"failed: {' '.join(command)}")


def command_cases(inputs: Inputs, isa: str, threads: int) -> Iterator[Case]:
    folder = inputs.folder
    images, image, empty = folder / "set", folder / "set/p0/0.pgm", folder / "empty"
    rows, gram, out = folder / "rows.npy", folder / "gram.npy", folder / "out.npy"
    if not empty.exists():
        (folder / "empty.c").write_text("int main(void) { return 0; }\n")
        run(os.environ.get("CC", "cc"), "-O2", folder / "empty.c", "-o", empty)
        np.save(rows, inputs.rows)
        run(PROGRAM, "gram", rows, "-o", gram)
        for method in ("pca", "auto"):
            run(PROGRAM, "fit", images, "-o", folder / method, "--method", method)

    def command(name: str, *words: object, **rest: Any) -> Case:
        everything = (
            PROGRAM,
            name.split()[0],
            *words,
            "--isa",
            isa,
            "--threads",
            threads,
        )
        return Case(
            f"mercer {name}", partial(partial, spawn, *everything), process=True, **rest
        )

    def update(name: str, model: Path, *words: object) -> Case:
        """Each run changes a fresh copy of the model, and the copying is timed too."""
        call = command(name, folder / "new", *words).prepare()
        return Case(
            f"mercer {name}",
            lambda: lambda: (shutil.copy(model, folder / "new"), call()),
            process=True,
        )

    yield command("gram", rows, "-o", out)
    yield command("eigen", gram, "-k", 10)
    yield command("convert", image, "-o", folder / "out.pgm")
    for method in ("pca", "auto"):
        model = folder / method
        yield command(
            f"predict one {method}",
            model,
            image,
            peer_name="empty C",
            peer=partial(spawn, empty),
            goal=1 / 3,
        )
        yield command(f"predict all {method}", model, images)
        yield command(
            f"fit {method}", images, "-o", folder / "fitted", "--method", method
        )
        yield update(f"enroll {method}", model, "guest", image)
        yield update(f"remove {method}", model, "p0")
        yield command(f"eval {method}", images, "--method", method, slow=True)
        yield command(f"transform {method}", model, images, "-o", out)
        yield command(f"reconstruct {method}", model, image, "-o", out)
        yield command(f"show {method}", model, "-o", folder / "out.png")
        yield command(f"export {method}", model, "-o", folder / "out.c")
        yield command(f"info {method}", model)


def all_cases(inputs: Inputs, isa: str, threads: int) -> Iterator[Case]:
    """A case's arrays live only until the next case is asked for."""
    mercer = Mercer(threads, isa)
    yield from matrix_cases(inputs, mercer)
    yield from method_cases(inputs, mercer)
    yield from reader_cases(inputs, mercer)
    yield from command_cases(inputs, isa, threads)
    mercer.library.mercer_context_release(c.byref(mercer.context))
