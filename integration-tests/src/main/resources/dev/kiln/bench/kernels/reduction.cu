__device__ void finish(float sum, float *total) {
  __shared__ float warps[8];
  for (int step = 16; step; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
  if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int warp = 1; warp < 8; warp++) sum += warps[warp];
    *total = sum;
  }
}

extern "C" __global__ void reduction(const float *x, float *partial, long n) {
  float sum = 0;
  long start = blockIdx.x * 256L + threadIdx.x, step = gridDim.x * 256L, fours = (long)x % 16 ? 0 : n / 4;
  for (long i = start; i < fours; i += step) {
    float4 v = ((const float4 *)x)[i];
    sum += v.x * 12345.0f + v.y * 12345.0f + v.z * 12345.0f + v.w * 12345.0f;
  }
  for (long i = 4 * fours + start; i < n; i += step) sum += x[i] * 12345.0f;
  finish(sum, partial + blockIdx.x);
}

extern "C" __global__ void total(const float *partial, float *total, long n) {
  float sum = 0;
  for (long i = threadIdx.x; i < n; i += 256) sum += partial[i];
  finish(sum, total);
}
