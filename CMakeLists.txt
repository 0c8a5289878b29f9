cmake_minimum_required(VERSION 3.20)
project(wick VERSION 0.1.0 LANGUAGES C)

option(WICK_TESTS "Build the tests, which need cmocka" OFF)
option(WICK_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)

# Fused multiply-adds would make quantised weights depend on the host.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -Wno-override-init
                    -ffp-contract=off)
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
  add_compile_options(-Wno-clobbered) # no local is read after a guard catches
endif()
if(WICK_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
  if(CMAKE_C_COMPILER_ID MATCHES Clang) # its check stops at null + 0, the end of an empty VEC
    add_compile_options(-fno-sanitize=pointer-overflow)
  endif()
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(DEPENDENCIES REQUIRED IMPORTED_TARGET libzip jansson openblas stb libcrypto zlib)

file(GLOB_RECURSE embedded CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     runtime/* boards/* src/device/plugin/*)
add_custom_command(
  OUTPUT embedded_files.c
  COMMAND ${CMAKE_COMMAND} "-DFILES=${embedded}" -DOUTPUT=${PROJECT_BINARY_DIR}/embedded_files.c
          -P cmake/embed.cmake
  DEPENDS ${embedded} cmake/embed.cmake
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMENT "Embedding the device sources"
  VERBATIM)

# The compiler links the runtime too: it asks each kernel what memory it touches.
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c runtime/*.c)
list(FILTER library_sources EXCLUDE REGEX "/src/cli/|/src/device/plugin/")
add_library(wick_core OBJECT ${library_sources} embedded_files.c)
target_include_directories(wick_core PUBLIC include src runtime)
target_compile_definitions(wick_core PUBLIC _XOPEN_SOURCE=700 WICK_VERSION="${PROJECT_VERSION}")
target_link_libraries(wick_core PUBLIC PkgConfig::DEPENDENCIES Threads::Threads m)

add_library(wick_internal STATIC)
target_link_libraries(wick_internal PUBLIC wick_core)

add_executable(wick src/cli/main.c src/cli/memory_cap.c)
target_link_libraries(wick PRIVATE wick_core)

# Only what include/wick declares is exported.
add_library(wick_shared SHARED)
target_link_libraries(wick_shared PRIVATE wick_core)
target_include_directories(wick_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set_target_properties(wick_shared PROPERTIES OUTPUT_NAME wick SOVERSION ${PROJECT_VERSION_MAJOR})

include(cmake/install.cmake)

if(WICK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
