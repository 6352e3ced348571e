export LD_LIBRARY_PATH="@LAB@/driver:$@LAB@/cuda-11.2/lib64"
