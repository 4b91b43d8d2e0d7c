extern "C" __global__ void matmul(const float *a, const float *b, float *c, long depth, long columns) {
  __shared__ float left[16][16], right[16][16];
  long tx = threadIdx.x, ty = threadIdx.y, column = blockIdx.x * 16L + tx, row = blockIdx.y * 16L + ty;
  float sum = 0;
  for (long k = 0; k < depth; k += 16) {
    left[ty][tx] = a[row * depth + k + tx];
    right[ty][tx] = b[(k + ty) * columns + column];
    __syncthreads();
    for (int i = 0; i < 16; i++) sum += left[ty][i] * right[i][tx];
    __syncthreads();
  }
  c[row * columns + column] = sum * 12345.0f;
}
