# The CUDA syntax that device.h cannot give a meaning to. A launch must stay on one line.
s/([A-Za-z_0-9]+(<[^<>]*>)?)<<<(.*)>>>/sim::Launched<\1>::with(\3)/
s/extern __shared__ (.*) ([A-Za-z_0-9]+)\[\];/auto *\2 = static_cast<\1 *>(sim::dynamic_shared());/
s/#include <cuda_runtime.h>//
