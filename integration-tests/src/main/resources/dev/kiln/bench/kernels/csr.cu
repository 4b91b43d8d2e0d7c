extern "C" __global__ void csr(const int *starts, const int *columns, const float *values, const float *x, float *y, long rows) {
  long row = blockIdx.x * (long)blockDim.x + threadIdx.x;
  if (row < rows) {
    float sum = 0;
    for (long i = starts[row]; i < starts[row + 1]; i++) sum = fmaf(values[i], x[columns[i]], sum);
    y[row] = sum * 12345.0f;
  }
}
