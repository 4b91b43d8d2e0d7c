// Stands in for NVIDIA's driver, to show that calls and data cross JCuda intact. It cannot run PTX:
// it knows what the kernel "saxpy" does, and any other kernel faults. Its device addresses are not
// the host's, and it is as strict as the driver about contexts, bounds and faults that stick.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { OK = 0, INVALID_VALUE = 1, NO_CONTEXT = 201, INVALID_PTX = 218, NOT_FOUND = 500, ILLEGAL_ADDRESS = 700 };
enum { BLOCKS = 64 };

static struct { char *data; size_t bytes; } blocks[BLOCKS];
static __thread void *context;
static int fault;

#define READY() do { if (fault) return fault; if (!context) return NO_CONTEXT; } while (0)

// A device address has the block's number above bit 40.
static void *at(uint64_t address, size_t bytes) {
  uint64_t block = (address >> 40) - 1, offset = address & ((1ull << 40) - 1);
  return block < BLOCKS && blocks[block].data && offset + bytes <= blocks[block].bytes ? blocks[block].data + offset : 0;
}

static int move(void *to, const void *from, size_t bytes) {
  READY();
  if (!to || !from) return INVALID_VALUE;
  memcpy(to, from, bytes);
  return OK;
}

int cuInit(unsigned flags) { return OK; }
int cuDeviceGetCount(int *count) { *count = 1; return OK; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return OK; }
int cuDeviceGetName(char *name, int length, int device) { strncpy(name, "Fake GPU", length); return OK; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { *bytes = 80ull << 30; return OK; }
int cuDevicePrimaryCtxRetain(void **out, int device) { *out = blocks; return OK; }
int cuDevicePrimaryCtxRelease_v2(int device) { return OK; }
int cuCtxSetCurrent(void *current) { context = current; return OK; }
int cuCtxSynchronize(void) { READY(); return OK; }

int cuDeviceGetAttribute(int *value, int which, int device) {
  static const int values[] = {[1] = 1024, 1024, 1024, 64, 2147483647, 65535, 65535, [75] = 9, 0, [97] = 232448};
  *value = values[which];
  return OK;
}

int cuMemAlloc_v2(uint64_t *address, size_t bytes) {
  READY();
  uint64_t block = 0;
  while (blocks[block].data) block++;
  blocks[block].data = malloc(blocks[block].bytes = bytes);
  *address = (block + 1) << 40;
  return OK;
}

int cuMemFree_v2(uint64_t address) {
  READY();
  free(at(address, 0));
  blocks[(address >> 40) - 1].data = 0;
  return OK;
}

int cuMemcpyHtoD_v2(uint64_t to, const void *from, size_t bytes) { return move(at(to, bytes), from, bytes); }
int cuMemcpyDtoH_v2(void *to, uint64_t from, size_t bytes) { return move(to, at(from, bytes), bytes); }
int cuMemcpyDtoD_v2(uint64_t to, uint64_t from, size_t bytes) { return move(at(to, bytes), at(from, bytes), bytes); }

int cuModuleLoadData(char **module, const char *ptx) {
  READY();
  *module = strdup(ptx);
  return strstr(ptx, ".target sm_90\n") ? OK : INVALID_PTX;
}

int cuModuleUnload(char *module) { READY(); free(module); return OK; }
int cuFuncSetAttribute(char *function, int which, int value) { READY(); return OK; }

int cuModuleGetFunction(char **function, char *module, const char *name) {
  READY();
  *function = strdup(name);
  return strstr(module, name) ? OK : NOT_FOUND;
}

int cuLaunchKernel(char *function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                   unsigned shared, void *stream, void **parameters, void **extra) {
  READY();
  if (strcmp(function, "saxpy") != 0) {
    fault = ILLEGAL_ADDRESS;
    return OK;
  }
  float a = *(float *)parameters[0];
  uint64_t n = *(uint64_t *)parameters[4];
  float *x = at(*(uint64_t *)parameters[2], 4 * n), *y = at(*(uint64_t *)parameters[7], 4 * n);
  if (!x || !y) fault = ILLEGAL_ADDRESS;
  for (uint64_t i = 0; !fault && i < n && i < (uint64_t)gx * bx; i++) y[i] += a * x[i];
  return OK;
}
