"""Flags that several tasks share."""

from nnship.commands.frame import Flag

BOARD = {"board": Flag("A profile's name, or the path of a YAML file. Repeats.", ())}
# For the tasks that build what is missing.
PROFILE = {
    **BOARD,
    "glibc": Flag("The board's glibc, in place of the profile's: 2.17 or later."),
    "libstdcxx": Flag("The board's newest GLIBCXX version, in place of the profile's."),
    "build_type": Flag("release (the default), or debug: no optimisation, assertions on, symbols in a second archive."),
    "with_": Flag("A component to add to the profile's. Repeats.", ()),
}
VARIANT = {
    "batch": Flag("Compile in batched translation units.", True),
    "debug_symbols": Flag("Compile with -g, and put the symbols in a second archive.", False),
}
REMOTE = {"remote": Flag("The address of a Conan remote that caches packages. Default: NNSHIP_REMOTE.")}
ENGINE = {"engine": Flag("auto, docker or host.")}
MODEL = {
    "model": Flag("A .tflite or .onnx file. Repeats. Default: those in nnship.yaml, or the built-in model.", ()),
    "shape": Flag("For a dynamic ONNX input: 1x3x224x224, or NAME=1x3x224x224. Repeats.", ()),
}
EXAM = {
    "input": Flag("A .npy, .npz, raw or picture file, a folder of them, or NAME=FILE. Repeats. Default: seeded.", ()),
    "expected": Flag("The right output for each input. Repeats. Default: the reference's.", ()),
    "labels": Flag("A file with one class name a line."),
    "truth": Flag("A CSV file of input names and their true classes."),
    "tolerance": Flag("The largest error allowed: steps if quantized, else absolute. Default: calibrated."),
    "allow_fallback": Flag("An operator type or layer name that may run on CpuRef, or `all`. Repeats.", ()),
    "mean": Flag("Subtracted from pixels: one number, or one a channel."),
    "scale": Flag("Multiplies pixels after --mean."),
    "layout": Flag("auto, nhwc or nchw."),
    "seed": Flag("For the seeded inputs. Default: 0."),
    "count": Flag("How many seeded inputs. Default: 3."),
}
PLACEMENT = {
    "via": Flag("parser (the default), delegate, nnapi, or litert for TF Lite without Arm NN. Repeats.", ()),
    "backends": Flag("In order of preference, such as CpuAcc,CpuRef. Default: the profile's."),
    "fp16": Flag("Run float32 layers in float16.", False),
}
RUNNING = {
    **PLACEMENT,
    "fast_math": Flag("Allow faster, less exact convolutions.", False),
    "threads": Flag("Default: one for each core in use."),
    "cpus": Flag("big (the default), all, or cores such as 0,4-7."),
    "timeout": Flag("Seconds allowed for loading and for each inference. Default: 300."),
}
TIMING = {"warmup": Flag("Untimed runs first. Default: 5."), "runs": Flag("Timed runs. Default: 30.")}
REPORT = {
    "report": Flag("A file to write: .json, .csv, .xml (JUnit), .html, .md, or for bench .trace.json. Repeats.", ())
}
