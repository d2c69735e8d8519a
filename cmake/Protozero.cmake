# Sets `protozero_headers` to the folder of protozero, which is header-only: the system's, or else version 1.7.1.
find_path(MINIHALIDE_PROTOZERO_HEADERS protozero/pbf_reader.hpp)
if(MINIHALIDE_PROTOZERO_HEADERS)
    set(protozero_headers ${MINIHALIDE_PROTOZERO_HEADERS})
    return()
endif()

message(STATUS "protozero is not installed (Debian: libprotozero-dev), so it is downloaded")
include(FetchContent)
if(POLICY CMP0135)
    cmake_policy(SET CMP0135 NEW)
endif()
FetchContent_Declare(protozero_sources
    URL https://github.com/mapbox/protozero/archive/refs/tags/v1.7.1.tar.gz
    URL_HASH SHA256=27e0017d5b3ba06d646a3ec6391d5ccc8500db821be480aefd2e4ddc3de5ff99
    SOURCE_SUBDIR none)
FetchContent_MakeAvailable(protozero_sources)
set(protozero_headers ${protozero_sources_SOURCE_DIR}/include)
