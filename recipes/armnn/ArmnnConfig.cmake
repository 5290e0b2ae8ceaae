# find_package(Armnn) gives Armnn::Armnn and Armnn::TfLiteParser, wherever the bundle is unpacked.
get_filename_component(_armnn_root "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

if(NOT TARGET Armnn::Armnn)
    add_library(Armnn::Armnn SHARED IMPORTED)
    set_target_properties(Armnn::Armnn PROPERTIES
        IMPORTED_LOCATION "${_armnn_root}/lib/libarmnn.so"
        INTERFACE_INCLUDE_DIRECTORIES "${_armnn_root}/include"
        INTERFACE_COMPILE_FEATURES cxx_std_17)

    add_library(Armnn::TfLiteParser SHARED IMPORTED)
    set_target_properties(Armnn::TfLiteParser PROPERTIES
        IMPORTED_LOCATION "${_armnn_root}/lib/libarmnnTfLiteParser.so"
        INTERFACE_LINK_LIBRARIES Armnn::Armnn)
endif()

set(ARMNN_INCLUDE_DIRS "${_armnn_root}/include")
set(ARMNN_LIBRARIES Armnn::Armnn)
unset(_armnn_root)
