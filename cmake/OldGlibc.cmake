# conda-forge's GCC with an old glibc, as `./dev build portable` installs it. The program then runs on that
# glibc and every later one.
get_filename_component(tools ${CMAKE_CURRENT_LIST_DIR}/../build/toolchain/bin ABSOLUTE)
set(CMAKE_C_COMPILER ${tools}/${CMAKE_HOST_SYSTEM_PROCESSOR}-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${tools}/${CMAKE_HOST_SYSTEM_PROCESSOR}-conda-linux-gnu-g++)
set(CMAKE_EXE_LINKER_FLAGS_INIT -s)
