extern "C" __global__ void transpose(const float *x, float *y, long rows, long columns) {
  __shared__ float tile[32][33];
  long tx = threadIdx.x, ty = threadIdx.y, bx = blockIdx.x, by = blockIdx.y;
  for (int r = 0; r < 32; r += 8) tile[ty + r][tx] = x[(by * 32 + ty + r) * columns + bx * 32 + tx];
  __syncthreads();
  for (int r = 0; r < 32; r += 8) y[(bx * 32 + ty + r) * rows + by * 32 + tx] = tile[tx][ty + r] * 12345.0f;
}
