cmake_minimum_required(VERSION 3.22)
project(gpuvigil VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# One translation unit for each module, since most of the time goes into the same few headers.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile each module as one file")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

option(GPUVIGIL_TESTS "Build the unit tests" ON)

include(cmake/Dependencies.cmake)
include(cmake/Modules.cmake)

if(WIN32)
  enable_language(RC)
  add_compile_definitions(UNICODE _UNICODE WIN32_LEAN_AND_MEAN NOMINMAX _WIN32_WINNT=0x0A00)
endif()
if(MSVC)
  add_compile_options(/utf-8 /bigobj /Zc:preprocessor)
endif()

add_subdirectory(agent)

if(GPUVIGIL_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
endif()
