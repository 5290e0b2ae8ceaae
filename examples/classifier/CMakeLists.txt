cmake_minimum_required(VERSION 3.18)
project(classify CXX)

find_package(Armnn REQUIRED)
find_path(STB_INCLUDE_DIR stb/stb_image.h REQUIRED)

add_executable(classify src/main.cpp src/classifier.cpp src/picture.cpp src/watch.cpp)
target_compile_options(classify PRIVATE -Wall -Wextra -Wconversion -Wshadow)
target_include_directories(classify SYSTEM PRIVATE "${STB_INCLUDE_DIR}")
target_link_libraries(classify PRIVATE Armnn::Armnn Armnn::TfLiteParser)

install(TARGETS classify)
