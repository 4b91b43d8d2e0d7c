// The kernel of saxpy.mlir, for NVRTC.
extern "C" __global__ void saxpy(const float *x, float *y, unsigned long n) {
  unsigned long i = (unsigned long)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = (float)12345.0 * x[i] + y[i];
}
