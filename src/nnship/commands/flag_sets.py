"""The flags for boards, builds and models, which several tasks share."""

from pathlib import Path

from nnship.commands import lazy
from nnship.commands.checks import integer, optional_path, profile_setting, project_setting, report_paths
from nnship.commands.declarations import Flag
from nnship.errors import InputError
from nnship.paths import expanded


def _engine(name: str) -> object:
    return lazy.schema.one_of(("auto", "docker", "host"), "engine", {"podman": "docker"})(name)


def _sources(name: str) -> Path:
    folder = expanded(name)
    if not folder.is_dir():
        raise InputError(f"--sources: there is no folder {folder}", "name the folder that holds the source archives")
    return folder


def _components(names: list[str]) -> object:
    return profile_setting("components")(",".join(names))


def _routes(names: list[str]) -> object:
    joined = ",".join(names)
    return project_setting("via")(joined) if joined else None


BOARD = {"board": Flag("A profile's name, or the path of a YAML file. Repeats.", ())}
LIBRARIES = {
    "os": Flag(
        "The board's OS image, in place of the profile's, such as pi-os-13, debian-12, ubuntu-24.04 or armbian.",
        check=project_setting("os"),
    ),
    "glibc": Flag("The board's glibc, in place of the profile's: 2.17 or later.", check=profile_setting("glibc")),
    "libstdcxx": Flag(
        "The board's newest GLIBCXX version, in place of the profile's.", check=profile_setting("libstdcxx")
    ),
}
PROFILE = {
    **BOARD,
    **LIBRARIES,
    "build_type": Flag(
        "release, or debug: no optimisation, assertions on, symbols in a second archive.",
        check=profile_setting("build_type"),
        otherwise=lambda: f"the profile's, or else {lazy.profile.Profile.build_type}",
    ),
    "unpatched": Flag("Build Arm NN and Compute Library without nnship's own patches.", False),
    "with_": Flag("A component to add to the profile's. Repeats.", (), check=_components),
}
VARIANT = {
    "batch": Flag("Compile in batched translation units.", True),
    "debug_symbols": Flag("Compile with -g, and put the symbols in a second archive.", False),
}
ENGINE = {
    "engine": Flag(
        "auto, docker or host.",
        check=_engine,
        variable="NNSHIP_ENGINE",
        fallback=lambda: lazy.build.BuildOptions.engine,
    )
}
REMOTE = {
    "remote": Flag(
        "The address of a Conan remote that caches packages.",
        check=lambda address: lazy.remote.parse_remote(address),
        variable="NNSHIP_REMOTE",
    )
}
# The fields of BuildOptions. Every task that may build takes them all.
BUILD = {
    **ENGINE,
    "jobs": Flag(
        "Compilers to run at once.",
        check=integer(1, 1024),
        variable="NNSHIP_JOBS",
        fallback=lambda: lazy.build.BuildOptions.jobs,
        otherwise="by cores and memory",
    ),
    "sources": Flag(
        "A folder of source archives, tried before any download.", check=_sources, variable="NNSHIP_SOURCES"
    ),
    **REMOTE,
    "object_cache": Flag(
        "A Redis or HTTP server through which machines share compiled objects.",
        check=lambda address: lazy.object_cache.parse_object_cache(address),
        variable="NNSHIP_OBJECT_CACHE",
    ),
}
APPLICATION = {"application": Flag("Include the application that nnship.yaml names.", True)}
BUNDLE = {"bundle": Flag("A bundle that was built elsewhere. Needs no toolchain.", check=optional_path)}

MODEL = {
    "model": Flag(
        "A {} file. Repeats.",
        (),
        check=lambda names: [expanded(name) for name in names],
        choices=lambda: lazy.formats.suffixes(),
        otherwise="those in nnship.yaml, or the built-in model",
    ),
    "shape": Flag(
        "For an input with open sizes: 1x224x224x3, or NAME=1x224x224x3. Repeats.", (), check=project_setting("shape")
    ),
}
OPERATOR_CHECK = {"operator_check": Flag("Judge each operator's answer on the inputs that it really had.", True)}
JUDGING = {
    "input": Flag(
        "A .npy, .npz, raw or picture file, a folder of them, or NAME=FILE. Repeats.",
        (),
        check=project_setting("input"),
        otherwise="seeded",
    ),
    "expected": Flag(
        "The right output for each input. Repeats.", (), check=project_setting("expected"), otherwise="the reference's"
    ),
    "labels": Flag("A file with one class name a line.", check=project_setting("labels")),
    "truth": Flag("A CSV file of input names and their true classes.", check=project_setting("truth")),
    "annotations": Flag(
        "A COCO .json file for mAP, or a folder of masks for mIoU.", check=project_setting("annotations")
    ),
    "answer": Flag(
        "What the model gives: classes, detections, yolov5, yolov8, keypoints, mask or none.",
        check=project_setting("answer"),
        otherwise="told from the model",
    ),
    "answer_output": Flag(
        "The name or number of the output that holds the answer.",
        check=project_setting("answer_output"),
        otherwise="the first that fits",
    ),
    "point": Flag("One keypoint's values, such as x,y,z or y,x,score.", check=project_setting("point")),
    "min_score": Flag(
        "The least score of a detection or keypoint that is shown.",
        check=project_setting("min_score"),
        fallback=lambda: lazy.spec.ModelSpec.min_score,
    ),
    "nms_iou": Flag(
        "The overlap above which a YOLO box suppresses another.",
        check=project_setting("nms_iou"),
        fallback=lambda: lazy.spec.ModelSpec.nms_iou,
    ),
    "tolerance": Flag(
        "The largest error allowed: steps if quantized, else absolute.",
        check=project_setting("tolerance"),
        otherwise="calibrated",
    ),
    "output_tolerance": Flag(
        "NAME=LIMIT: the tolerance of one output, by its name or number. Repeats.",
        (),
        check=project_setting("output_tolerance"),
    ),
    **OPERATOR_CHECK,
    "allow_fallback": Flag(
        "An operator type or layer name that may run on CpuRef, or `all`. Repeats.",
        (),
        check=project_setting("allow_fallback"),
    ),
    "mean": Flag("Subtracted from pixels: one number, or one a channel.", check=project_setting("mean")),
    "scale": Flag("Multiplies pixels after --mean.", check=project_setting("scale")),
    "layout": Flag("auto, nhwc or nchw.", check=project_setting("layout"), fallback=lambda: lazy.spec.ModelSpec.layout),
    "seed": Flag("For the seeded inputs.", check=project_setting("seed"), fallback=lambda: lazy.spec.ModelSpec.seed),
    "count": Flag(
        "How many seeded inputs.", check=project_setting("count"), fallback=lambda: lazy.spec.ModelSpec.count
    ),
}
PLACEMENT = {
    "via": Flag("{}. Repeats.", (), check=_routes, choices=lambda: lazy.routes.via_help()),
    "convert": Flag(
        "When an .onnx file is converted to TF Lite: auto, where the route needs that; always; or never.",
        check=project_setting("convert"),
        fallback=lambda: lazy.spec.ModelSpec.convert,
    ),
    "external_delegate": Flag(
        "A TF Lite delegate's library, on this host or on the board.", check=project_setting("external_delegate")
    ),
    "external_option": Flag("KEY=VALUE, for that delegate. Repeats.", (), check=project_setting("external_option")),
    "backends": Flag(
        "In order of preference, such as CpuAcc,CpuRef.", check=project_setting("backends"), otherwise="the profile's"
    ),
    "fp16": Flag("Run float32 layers in float16.", False),
}
RUNNING = {
    **PLACEMENT,
    "fast_math": Flag("Allow faster, less exact convolutions.", False),
    "gemm": Flag(
        "The matrix kernels to prefer on CpuAcc: auto, hybrid or interleaved.",
        check=project_setting("gemm"),
        fallback=lambda: lazy.run.Settings.gemm,
    ),
    "threads": Flag(
        "How many threads run the model.", check=project_setting("threads"), otherwise="one for each core in use"
    ),
    "cpus": Flag(
        "big, all, or cores such as 0,4-7.", check=project_setting("cpus"), fallback=lambda: lazy.run.Settings.cpus
    ),
    "timeout": Flag(
        "Seconds allowed for loading and for each inference.",
        check=project_setting("timeout"),
        fallback=lambda: lazy.run.Settings.timeout,
    ),
}
TIMING = {
    "warmup": Flag("Untimed runs first.", check=project_setting("warmup"), fallback=5),
    "runs": Flag("Timed runs.", check=project_setting("runs"), fallback=30),
}
REPORT = {
    "report": Flag(
        "A file to write: .json, .csv, .xml (JUnit), .html, .md, or for bench .trace.json. Repeats.",
        (),
        check=report_paths,
    )
}
