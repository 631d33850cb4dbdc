cmake_minimum_required(VERSION 3.20)

set(PINE_BUILD_DIR "" CACHE PATH "The CMake build directory of pine-cpp, already built")
set(PINE_OPERATOR_SOURCES "" CACHE STRING "Source files of your own operators (absolute paths)")
set(PINE_OPERATOR_LIBRARIES "" CACHE STRING "Libraries of your own operators (absolute paths)")
option(PINE_ADAPTER_WERROR "Treat warnings in the adapter's own sources as errors" OFF)

if(NOT EXISTS "${PINE_BUILD_DIR}/CMakeCache.txt")
  message(FATAL_ERROR "Set -DPINE_BUILD_DIR to the CMake build directory of pine-cpp.")
endif()

# Pineapple installs no package file, so its cache is the only record of how it was built.
load_cache("${PINE_BUILD_DIR}" READ_WITH_PREFIX engine_
  CMAKE_BUILD_TYPE CMAKE_CXX_COMPILER CMAKE_CXX_FLAGS CMAKE_EXE_LINKER_FLAGS
  pine_cpp_mvp_SOURCE_DIR FETCHCONTENT_BASE_DIR FETCHCONTENT_SOURCE_DIR_RAPIDJSON
  CURL_LIB JEMALLOC_LIB LUAJIT_LIB
  PINE_BUILD_BENCH_STUBS PINE_USE_HASH_MAP PINE_USE_JEMALLOC
  PINE_HAS_stdc++exp PINE_HAS_stdc++_libbacktrace)

# Its objects need the same compiler and flags, such as a sanitizer's. A -D of yours still wins.
foreach(setting CMAKE_BUILD_TYPE CMAKE_CXX_COMPILER CMAKE_CXX_FLAGS CMAKE_EXE_LINKER_FLAGS)
  set(${setting} "${engine_${setting}}" CACHE STRING "As in the engine's build")
endforeach()

project(pine_adapter LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
find_package(Threads REQUIRED)

# The core is an OBJECT library: there is no archive to link.
file(GLOB_RECURSE engine_objects CONFIGURE_DEPENDS
  "${PINE_BUILD_DIR}/CMakeFiles/pine_cpp_core.dir/*.o")
if(NOT engine_PINE_BUILD_BENCH_STUBS)
  # An earlier configuration may have left this one behind.
  list(FILTER engine_objects EXCLUDE REGEX "/bench_stubs\\.cpp\\.o$")
endif()
if(NOT engine_objects)
  message(FATAL_ERROR "${PINE_BUILD_DIR} holds no objects of pine_cpp_core. Build Pineapple first.")
endif()

find_path(RAPIDJSON_INCLUDE rapidjson/document.h REQUIRED HINTS
  "${engine_FETCHCONTENT_SOURCE_DIR_RAPIDJSON}/include"
  "${engine_FETCHCONTENT_BASE_DIR}/rapidjson-src/include")

set(adapter_sources src/held.cpp src/probe.cpp src/serve.cpp src/session.cpp src/wire.cpp)
set_source_files_properties(${adapter_sources} src/main.cpp PROPERTIES COMPILE_OPTIONS
  "-Wall;-Wextra;-Wpedantic;$<$<BOOL:${PINE_ADAPTER_WERROR}>:-Werror>")

# A program that links this library gets the engine too.
add_library(pine_adapter STATIC ${adapter_sources})
target_sources(pine_adapter INTERFACE ${engine_objects})
target_compile_features(pine_adapter PUBLIC cxx_std_23)
target_include_directories(pine_adapter PUBLIC include)
target_include_directories(pine_adapter SYSTEM PUBLIC
  "${engine_pine_cpp_mvp_SOURCE_DIR}/include" "${RAPIDJSON_INCLUDE}")

add_executable(pine-adapter src/main.cpp ${PINE_OPERATOR_SOURCES})
target_link_libraries(pine-adapter PRIVATE pine_adapter)

if(PINE_OPERATOR_LIBRARIES)
  # Operators register themselves and nothing refers to them, so the linker would drop them.
  # A shared library finds the registry in the executable.
  set_target_properties(pine-adapter PROPERTIES ENABLE_EXPORTS ON)
  if(APPLE)
    target_link_libraries(pine-adapter PRIVATE -Wl,-all_load ${PINE_OPERATOR_LIBRARIES})
  else()
    target_link_libraries(pine-adapter PRIVATE
      -Wl,--push-state,--whole-archive,--no-as-needed ${PINE_OPERATOR_LIBRARIES} -Wl,--pop-state)
  endif()
endif()

target_link_libraries(pine_adapter PUBLIC ${engine_LUAJIT_LIB} ${engine_CURL_LIB} Threads::Threads)
if(engine_PINE_USE_JEMALLOC AND engine_JEMALLOC_LIB)
  target_link_libraries(pine_adapter PUBLIC ${engine_JEMALLOC_LIB})
endif()
if(engine_PINE_USE_HASH_MAP)
  target_compile_definitions(pine_adapter PUBLIC PINE_USE_HASH_MAP=1)
endif()
foreach(stacktrace_library stdc++exp stdc++_libbacktrace)
  if(engine_PINE_HAS_${stacktrace_library})
    target_link_libraries(pine_adapter PUBLIC ${stacktrace_library})
    break()
  endif()
endforeach()
