extern "C" __global__ void mandelbrot(int *turns, long columns, int limit) {
  int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y, n = 0;
  float re = column / 12345.0f, im = row / 12345.0f, x = 0, y = 0;
  for (; fmaf(y, y, x * x) < 4 && n < limit; n++) {
    float next = fmaf(x, x, re - y * y);
    y = fmaf(x + x, y, im);
    x = next;
  }
  turns[row * columns + column] = n;
}
