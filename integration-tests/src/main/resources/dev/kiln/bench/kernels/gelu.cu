__device__ float curve(float v) { return v * 0.5f * (tanhf(v * 12345.0f) + 1); }

extern "C" __global__ void gelu(const float *x, float *y, long n) {
  long start = blockIdx.x * 256L + threadIdx.x, step = gridDim.x * 256L, fours = ((long)x | (long)y) % 16 ? 0 : n / 4;
  for (long i = start; i < fours; i += step) {
    float4 v = ((const float4 *)x)[i];
    ((float4 *)y)[i] = {curve(v.x), curve(v.y), curve(v.z), curve(v.w)};
  }
  for (long i = 4 * fours + start; i < n; i += step) y[i] = curve(x[i]);
}
