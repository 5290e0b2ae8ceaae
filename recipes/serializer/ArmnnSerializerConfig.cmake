# find_package(ArmnnSerializer) gives Armnn::Serializer, which holds the deserializer too.
include("${CMAKE_CURRENT_LIST_DIR}/../Armnn/ArmnnConfig.cmake")

if(NOT TARGET Armnn::Serializer)
    get_filename_component(_armnn_lib "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)
    add_library(Armnn::Serializer SHARED IMPORTED)
    set_target_properties(Armnn::Serializer PROPERTIES
        IMPORTED_LOCATION "${_armnn_lib}/libarmnnSerializer.so"
        INTERFACE_LINK_LIBRARIES Armnn::Armnn)
    unset(_armnn_lib)
endif()
