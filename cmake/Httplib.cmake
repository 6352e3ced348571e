# cpp-httplib is one header. The distributions' versions lack its limits on a request's size, and their library
# brings an OpenSSL that would never be used. So it comes from conda-forge or, without micromamba, from its makers.
set(httplib_version 0.43.2)
set(httplib_sha256 659313d571e952d63ad57a406868df7321fe0668593c43fc601427391a82bd78)
set(httplib_prefix ${PROJECT_BINARY_DIR}/httplib-${httplib_version})
set(GPUVIGIL_HTTPLIB_URL https://raw.githubusercontent.com/yhirose/cpp-httplib/v${httplib_version}/httplib.h
    CACHE STRING "Where to get the header of cpp-httplib without micromamba")
if(DEFINED ENV{GPUVIGIL_HTTPLIB_URL})
  set(GPUVIGIL_HTTPLIB_URL $ENV{GPUVIGIL_HTTPLIB_URL})
endif()

find_program(MICROMAMBA micromamba NO_CMAKE_FIND_ROOT_PATH)
if(MICROMAMBA AND NOT EXISTS ${httplib_prefix})
  execute_process(COMMAND ${CMAKE_COMMAND} -E env CONDA_REGISTER_ENVS=false ${MICROMAMBA} create --yes --quiet --no-deps
                          --channel conda-forge --prefix ${httplib_prefix} cpp-httplib=${httplib_version})
endif()
# A file that is there with this hash is not downloaded.
file(DOWNLOAD ${GPUVIGIL_HTTPLIB_URL} ${httplib_prefix}/include/httplib.h EXPECTED_HASH SHA256=${httplib_sha256})

gpuvigil_dependency(httplib $<$<BOOL:${WIN32}>:ws2_32> HEADERS ${httplib_prefix}/include)
