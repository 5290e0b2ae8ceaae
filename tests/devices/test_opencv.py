"""Debian's OpenCV in a C++ application, with nothing in the project but its name."""

import json
from pathlib import Path

import pytest
from support.applications import write_settings

pytestmark = pytest.mark.full
_PROGRAM = """#include <opencv2/opencv.hpp>
#include <iostream>
int main() {
    cv::Mat picture(8, 8, CV_8UC3, cv::Scalar(10, 20, 30)), small;
#ifdef HAVE_OPENCV_IMGCODECS
    std::vector<uchar> png;
    cv::imencode(".png", picture, png);
    picture = cv::imdecode(png, cv::IMREAD_COLOR);
#endif
    cv::resize(picture, small, {2, 2});
    std::cout << cv::sum(small)[2] << ' ' << cv::determinant(cv::Mat::eye(200, 200, CV_64F));
}
"""
_BY_CMAKE = "find_package(OpenCV 4 REQUIRED {})\ntarget_link_libraries(hello ${{OpenCV_LIBS}})"
_BY_PKG_CONFIG = "find_package(PkgConfig)\npkg_check_modules(CV REQUIRED IMPORTED_TARGET opencv4)\n"
_BY_PKG_CONFIG += "target_link_libraries(hello PkgConfig::CV)"


def write(folder, package, finding):
    lines = ["cmake_minimum_required(VERSION 3.16)", "project(hello CXX)", "add_executable(hello main.cpp)"]
    (folder / "CMakeLists.txt").write_text("\n".join([*lines, finding, "install(TARGETS hello)\n"]))
    (folder / "main.cpp").write_text(_PROGRAM)
    write_settings(folder, packages=[package])


@pytest.mark.parametrize(
    ("package", "finding"),
    [
        ("libopencv-dev", _BY_CMAKE.format("")),
        ("libopencv-imgproc-dev", _BY_CMAKE.format("core imgproc")),
        ("libopencv-imgproc-dev", _BY_PKG_CONFIG),
    ],
    ids=["whole", "modules", "pkg-config"],
)
def test_it_links_runs_and_ships_only_what_is_loaded(nnship, on_board, rig, old, prefix, tmp_path, package, finding):
    write(tmp_path, package, finding)
    (built,) = nnship("build", "--json").json["bundles"]
    on_board("deploy")
    assert on_board("run", "--", "hello")["results"][0]["stdout"] == "120 1"
    shipped = rig.root(f"ls {prefix}/current/lib").split()
    modules = {name.split(".")[0].removeprefix("libopencv_") for name in shipped if "opencv" in name}
    assert modules == {"core", "imgproc", *(["imgcodecs"] if package == "libopencv-dev" else [])}
    parts = {part["name"]: part for part in json.loads(Path(built["sbom"]).read_text())["components"]}
    assert parts["liblapack3"]["purl"].startswith("pkg:deb/debian/liblapack3@3.") and "libopencv-dnn406" not in parts
    rig.root(f"cd {prefix}/current/licenses/debian; [ -s liblapack3/copyright ] && [ -s libopencv-core-dev/copyright ]")
    if package == "libopencv-dev":
        largest = built["application"]["size"][0]
        assert (largest["name"], largest["through"]) == ("libopencv_imgcodecs.so.406", "libgdal.so.32")


def test_a_module_that_is_not_there_names_its_package(nnship, bundle, tmp_path):
    write(tmp_path, "libopencv-imgproc-dev", _BY_CMAKE.format("videoio"))
    assert "add libopencv-videoio-dev" in " ".join(nnship("build", code=3).err.split())
