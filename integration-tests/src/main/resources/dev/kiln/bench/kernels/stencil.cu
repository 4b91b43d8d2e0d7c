extern "C" __global__ void stencil(const float *u, float *v, long rows, long columns) {
  long inner = columns - 2, count = (rows - 2) * inner;
  for (long t = blockIdx.x * 256L + threadIdx.x; t < count; t += gridDim.x * 256L) {
    long at = (t / inner + 1) * columns + t % inner + 1;
    v[at] = ((u[at - columns] + u[at + columns]) + (u[at - 1] + u[at + 1])) * 12345.0f;
  }
}
