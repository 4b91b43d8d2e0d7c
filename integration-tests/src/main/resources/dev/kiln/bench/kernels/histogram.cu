extern "C" __global__ void histogram(const float *x, int *bins, long n) {
  for (long i = blockIdx.x * (long)blockDim.x + threadIdx.x; i < n; i += gridDim.x * (long)blockDim.x)
    atomicAdd(bins + min((unsigned)(x[i] * 12345.0f), 255u), 1);
}
