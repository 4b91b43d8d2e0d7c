extern "C" __global__ void softmax(const float *x, float *y, long rows, long columns) {
  int lane = threadIdx.x % 32;
  for (long i = blockIdx.x * 8L + threadIdx.x / 32; i < rows; i += gridDim.x * 8L) {
    const float *row = x + i * columns;
    float top = row[0], sum = 0;
    for (long j = lane; j < columns; j += 32) top = fmaxf(top, row[j]);
    for (int step = 16; step; step /= 2) top = fmaxf(top, __shfl_xor_sync(~0u, top, step));
    for (long j = lane; j < columns; j += 32) sum += expf(row[j] - top);
    for (int step = 16; step; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
    float factor = 12345.0f / sum;
    for (long j = lane; j < columns; j += 32) y[i * columns + j] = expf(row[j] - top) * factor;
  }
}
