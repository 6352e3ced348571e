# agent/server/bounded_server.hpp hooks into the insides of cpp-httplib, which differ between its versions, so one
# version is supported. It is Debian 12's. Its header from the fetched sources is preferred, since Debian's library
# brings OpenSSL, which is never used and takes 4 MiB of the agent's memory. Where the system has another
# version, the header is downloaded.
set(httplib_version 0.11.4)
set(httplib_sha256 c324a892f254f3ff2cef7d927757c3afd2150e59792e008689f071b7a078d954)

set(httplib_header ${PROJECT_SOURCE_DIR}/build/library-sources/include/httplib.h)
if(GPUVIGIL_LIBRARY_SOURCES)
  set(httplib_header ${GPUVIGIL_LIBRARY_SOURCES}/include/httplib.h)
endif()
if(EXISTS ${httplib_header})
  file(STRINGS ${httplib_header} httplib_fetched REGEX "define CPPHTTPLIB_VERSION .${httplib_version}\"")
endif()
if(NOT httplib_fetched AND NOT GPUVIGIL_LIBRARY_SOURCES AND NOT WIN32)
  pkg_check_modules(httplib IMPORTED_TARGET cpp-httplib=${httplib_version})
endif()

gpuvigil_dependency(httplib $<$<BOOL:${WIN32}>:ws2_32>)
if(httplib_fetched)
  configure_file(${httplib_header} httplib/httplib.h COPYONLY)
  target_include_directories(deps::httplib INTERFACE ${PROJECT_BINARY_DIR}/httplib)
elseif(httplib_FOUND)
  target_link_libraries(deps::httplib INTERFACE PkgConfig::httplib)
else()
  set(GPUVIGIL_HTTPLIB_URL https://raw.githubusercontent.com/yhirose/cpp-httplib/v${httplib_version}/httplib.h
      CACHE STRING "Where to get the header of cpp-httplib")
  file(DOWNLOAD ${GPUVIGIL_HTTPLIB_URL} ${PROJECT_BINARY_DIR}/httplib/httplib.h EXPECTED_HASH SHA256=${httplib_sha256})
  # Not as a system folder, so that it goes before another version among those.
  target_include_directories(deps::httplib INTERFACE ${PROJECT_BINARY_DIR}/httplib)
  set_target_properties(deps::httplib PROPERTIES IMPORTED_NO_SYSTEM ON)
endif()
