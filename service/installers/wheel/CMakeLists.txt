# Makes a wheel of programs that are built already. tools/package gives PROGRAMS and LICENCES, both folders.
cmake_minimum_required(VERSION 3.22)
project(wheel LANGUAGES NONE)
file(GLOB programs ${PROGRAMS}/gpuvigil*)
install(PROGRAMS ${programs} DESTINATION ${SKBUILD_SCRIPTS_DIR})
install(DIRECTORY ${LICENCES} DESTINATION ${SKBUILD_METADATA_DIR}/licenses)
