function(gpuvigil_warnings target)
  if(NOT MSVC)
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wno-missing-field-initializers)
  endif()
endfunction()

# Most of a build goes into the same templates, once for each translation unit. With this, runs of modules are
# compiled as one, which suits a build that is made only once.
option(GPUVIGIL_FEW_UNITS "Compile several modules as one file" OFF)
set(gpuvigil_first_of_a_run base os settings scan server desktop cli)

# Makes the library gpuvigil_<name> from the sources in agent/<name>. Each module links the one
# declared before it, so the order of the calls is the order of the layers.
function(gpuvigil_module name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  if(GPUVIGIL_FEW_UNITS AND NOT name IN_LIST gpuvigil_first_of_a_run)
    target_sources(${gpuvigil_last_module} PRIVATE ${sources})
    target_link_libraries(${gpuvigil_last_module} PRIVATE ${ARGN})
    add_library(gpuvigil_${name} ALIAS ${gpuvigil_last_module})
    return()
  endif()
  add_library(gpuvigil_${name} STATIC ${sources})
  target_include_directories(gpuvigil_${name} PUBLIC ${PROJECT_SOURCE_DIR}/agent)
  target_link_libraries(gpuvigil_${name} PUBLIC ${gpuvigil_last_module} PRIVATE ${ARGN})
  gpuvigil_warnings(gpuvigil_${name})
  set(gpuvigil_last_module gpuvigil_${name} PARENT_SCOPE)
endfunction()

# Compiles the files that match the patterns into the target, for base/assets.hpp to serve.
function(gpuvigil_embed target)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE patterns)
  file(GLOB files CONFIGURE_DEPENDS ${patterns})
  set(output ${CMAKE_CURRENT_BINARY_DIR}/embedded_assets.cpp)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} "-DROOT=${PROJECT_SOURCE_DIR}" "-DFILES=${files}" "-DOUTPUT=${output}"
            -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
    DEPENDS ${files} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
    COMMENT "Embedding assets"
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
  set_source_files_properties(${output} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
