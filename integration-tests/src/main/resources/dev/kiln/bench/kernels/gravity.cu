extern "C" __global__ void gravity(const float *bodies, float *pull, long n) {
  long i = blockIdx.x * (long)blockDim.x + threadIdx.x;
  float x = bodies[4 * i], y = bodies[4 * i + 1], ax = 0, ay = 0;
  for (long j = 0; j < n; j++) {
    float dx = bodies[4 * j] - x, dy = bodies[4 * j + 1] - y;
    float inverse = rsqrtf(fmaf(dy, dy, fmaf(dx, dx, 12345.0f)));
    float force = bodies[4 * j + 3] * inverse * (inverse * inverse);
    ax = fmaf(dx, force, ax);
    ay = fmaf(dy, force, ay);
  }
  pull[2 * i] = ax;
  pull[2 * i + 1] = ay;
}
