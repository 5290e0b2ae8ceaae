"""What OpenCV's module packages lack.

Debian puts OpenCV's CMake and pkg-config files in libopencv-dev, which depends on every module. So a project that
names only libopencv-imgproc-dev gets files like those, for just the modules that are there.
"""

import re
from pathlib import Path

HEADERS = "usr/include/opencv4"
_CONFIG = """set(OpenCV_VERSION {version})
string(REPLACE . ";" _parts {version})
list(GET _parts 0 OpenCV_VERSION_MAJOR)
list(GET _parts 1 OpenCV_VERSION_MINOR)
list(GET _parts 2 OpenCV_VERSION_PATCH)
set(OpenCV_INCLUDE_DIRS [==[{headers}]==])
set(OpenCV_LIBS {targets})
foreach(_target IN LISTS OpenCV_LIBS)
  if(NOT TARGET ${{_target}})
    add_library(${{_target}} INTERFACE IMPORTED)
    set_target_properties(${{_target}} PROPERTIES
      INTERFACE_INCLUDE_DIRECTORIES "${{OpenCV_INCLUDE_DIRS}}" INTERFACE_LINK_LIBRARIES "{flags}")
  endif()
endforeach()
set(OpenCV_LIBRARIES ${{OpenCV_LIBS}})
foreach(_asked IN LISTS OpenCV_FIND_COMPONENTS)
  string(REGEX REPLACE ^opencv_ "" _module ${{_asked}})
  if(NOT TARGET opencv_${{_module}} AND OpenCV_FIND_REQUIRED_${{_asked}})
    set(OpenCV_FOUND FALSE)
    set(OpenCV_NOT_FOUND_MESSAGE "add libopencv-${{_module}}-dev to application.packages in nnship.yaml")
  endif()
endforeach()
"""
_CONFIG_VERSION = """set(PACKAGE_VERSION {version})
if(NOT PACKAGE_FIND_VERSION VERSION_GREATER PACKAGE_VERSION)
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
endif()
"""
_PKG_CONFIG = (
    "Name: OpenCV\nDescription: Some of OpenCV's modules\nVersion: {version}\nLibs: {words}\nCflags: -I{headers}\n"
)


def complete_opencv(folder: Path, final: Path) -> None:
    """Adds those files to the packages in `folder`, which is about to be renamed to `final`."""
    libraries, headers = sorted(folder.glob("usr/lib/*/libopencv_*.so")), folder / HEADERS / "opencv2"
    if not libraries or any(folder.glob("usr/lib/*/cmake/opencv4")):
        return
    targets = [path.stem.removeprefix("lib") for path in libraries]
    numbers = re.findall(
        r"#define CV_VERSION_(?:MAJOR|MINOR|REVISION) +(\d+)", (headers / "core/version.hpp").read_text()
    )
    flags = [f"-l{name}" for name in targets]  # the linker drops those that a program does not call
    values = {"version": ".".join(numbers), "headers": final / HEADERS, "targets": " ".join(targets)}
    texts = {
        "cmake/opencv4/OpenCVConfig.cmake": _CONFIG,
        "cmake/opencv4/OpenCVConfig-version.cmake": _CONFIG_VERSION,
        "pkgconfig/opencv4.pc": _PKG_CONFIG,
    }
    for name, text in texts.items():
        (path := libraries[0].parent / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text.format(**values, flags=";".join(flags), words=" ".join(flags)))
    # opencv.hpp includes the header of each module that this file names.
    (headers / "opencv_modules.hpp").write_text("".join(f"#define HAVE_{name.upper()}\n" for name in targets))
    if not (headers / "opencv.hpp").exists():
        modules = [f"{name.removeprefix('opencv_')}.hpp" for name in targets]
        (headers / "opencv.hpp").write_text(
            "".join(f"#include <opencv2/{it}>\n" for it in modules if (headers / it).exists())
        )
