// Stands in for cuSPARSE's SpGEMM, on top of fake_cuda.c. It insists on what the real one documents:
// sorted CSR with 32-bit indices, no transposes, and the steps in order, each with the buffer that it
// asked for. It adds MARK to every value, so that a test can tell who multiplied. It does not start
// while the file REFUSAL is there.
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

enum { OK = 0, NOT_INITIALIZED = 1, INVALID_VALUE = 3, NOT_SUPPORTED = 10, INSUFFICIENT_RESOURCES = 11 };
enum { INDEX_32I = 2, REAL_64F = 1, MAX = 16, BUFFER_BYTES = 300, MARK = 1000 };

int cuMemcpyDtoH_v2(void *to, uint64_t from, size_t bytes);
int cuMemcpyHtoD_v2(uint64_t to, const void *from, size_t bytes);

typedef struct { int64_t rows, columns, entries; uint64_t positions, indices, values; } Matrix;
typedef struct { int positions[MAX + 1], indices[MAX * MAX]; double values[MAX * MAX]; } Csr;
typedef struct { int steps; Csr product; } Plan;

static int handles, objects;

static void *make(size_t bytes) { objects++; return calloc(1, bytes); }
static int drop(void *object) { objects--; free(object); return OK; }

// Whatever an earlier product did not destroy fails the next.
int cusparseCreate(void **handle) {
  if (access(REFUSAL, F_OK) == 0) return NOT_INITIALIZED;
  *handle = &handles;
  return handles++ || objects ? INVALID_VALUE : OK;
}

int cusparseDestroy(void *handle) { handles--; return OK; }
int cusparseSpGEMM_createDescr(Plan **plan) { *plan = make(sizeof(Plan)); return OK; }
int cusparseSpGEMM_destroyDescr(Plan *plan) { return drop(plan); }
int cusparseDestroySpMat(Matrix *matrix) { return drop(matrix); }

int cusparseCreateCsr(Matrix **matrix, int64_t rows, int64_t columns, int64_t entries, uint64_t positions,
                      uint64_t indices, uint64_t values, int position_type, int index_type, int base, int type) {
  *matrix = make(sizeof(Matrix));
  **matrix = (Matrix){rows, columns, entries, positions, indices, values};
  return position_type == INDEX_32I && index_type == INDEX_32I && base == 0 && type == REAL_64F ? OK : NOT_SUPPORTED;
}

int cusparseSpMatGetSize(Matrix *matrix, int64_t *rows, int64_t *columns, int64_t *entries) {
  *rows = matrix->rows, *columns = matrix->columns, *entries = matrix->entries;
  return OK;
}

int cusparseCsrSetPointers(Matrix *matrix, uint64_t positions, uint64_t indices, uint64_t values) {
  matrix->positions = positions, matrix->indices = indices, matrix->values = values;
  return OK;
}

static int fetch(Csr *to, const Matrix *from) {
  if (cuMemcpyDtoH_v2(to->positions, from->positions, 4 * (from->rows + 1)) ||
      cuMemcpyDtoH_v2(to->indices, from->indices, 4 * from->entries) ||
      cuMemcpyDtoH_v2(to->values, from->values, 8 * from->entries) || to->positions[from->rows] != from->entries)
    return 0;
  for (int row = 0; row < from->rows; row++)
    for (int i = to->positions[row] + 1; i < to->positions[row + 1]; i++)
      if (to->indices[i - 1] >= to->indices[i]) return 0;
  return 1;
}

#define PRODUCT void *handle, int mode_a, int mode_b, double *alpha, Matrix *a, Matrix *b, double *beta, Matrix *c, \
    int type, int algorithm, Plan *plan
#define STEP(number) \
  if (mode_a || mode_b || type != REAL_64F || algorithm) return NOT_SUPPORTED; \
  if (handle != &handles || *alpha != 1 || *beta != 0 || a->columns != b->rows || c->rows != a->rows || \
      c->columns != b->columns || plan->steps != number) return INVALID_VALUE
#define BUFFER() \
  char contents[BUFFER_BYTES] = {0}; \
  if (!buffer) return *size = BUFFER_BYTES, OK; \
  if (*size != BUFFER_BYTES || cuMemcpyHtoD_v2(buffer, contents, BUFFER_BYTES)) return INVALID_VALUE; \
  plan->steps++

int cusparseSpGEMM_workEstimation(PRODUCT, size_t *size, uint64_t buffer) {
  STEP(0);
  BUFFER();
  return OK;
}

int cusparseSpGEMM_compute(PRODUCT, size_t *size, uint64_t buffer) {
  STEP(1);
  if (a->rows > MAX || b->rows > MAX || b->columns > MAX) return INSUFFICIENT_RESOURCES;
  BUFFER();
  Csr left, right, *product = &plan->product;
  if (!fetch(&left, a) || !fetch(&right, b)) return INVALID_VALUE;
  for (int row = 0; row < c->rows; row++) {
    for (int column = 0; column < c->columns; column++) {
      int terms = 0;
      double sum = MARK;
      for (int i = left.positions[row]; i < left.positions[row + 1]; i++)
        for (int j = right.positions[left.indices[i]]; j < right.positions[left.indices[i] + 1]; j++)
          if (right.indices[j] == column) terms++, sum += left.values[i] * right.values[j];
      if (terms) product->indices[c->entries] = column, product->values[c->entries++] = sum;
    }
    product->positions[row + 1] = c->entries;
  }
  return OK;
}

int cusparseSpGEMM_copy(PRODUCT) {
  STEP(2);
  return cuMemcpyHtoD_v2(c->positions, plan->product.positions, 4 * (c->rows + 1)) ||
         cuMemcpyHtoD_v2(c->indices, plan->product.indices, 4 * c->entries) ||
         cuMemcpyHtoD_v2(c->values, plan->product.values, 8 * c->entries) ? INVALID_VALUE : OK;
}
