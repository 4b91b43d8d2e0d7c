// Stands in for NVIDIA's driver, to show that calls and data cross JCuda intact. It cannot run PTX:
// it knows what a few kernels do by their names, and any other faults. Its device addresses are not
// the host's, and it is as strict as the driver about contexts, bounds and faults that stick.
// It puts work off until someone waits, and then does the newest first that streams and events
// allow, so that a missing wait gives a wrong result. FAKE_CUDA_DEVICES says how many GPUs it has.
// They are lost while a file named "lost" lies beside the library.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OK = 0, INVALID_VALUE = 1, OUT_OF_MEMORY = 2, NO_CONTEXT = 201, INVALID_PTX = 218, INVALID_HANDLE = 400 };
enum { NO_DEVICE = 100, UNKNOWN = 999, NOT_FOUND = 500, ILLEGAL_ADDRESS = 700 };
enum { BLOCKS = 256, STREAMS = 64, EVENTS = 1024, QUEUE = 4096, WORDS = 16 };

struct work {
  void (*run)(struct work *);
  uint64_t words[WORDS];
  int stream, done;
  // The number of the work that an event made this wait for, or 0.
  uint64_t after;
};


static struct { char *data; size_t bytes; void *owner; } blocks[BLOCKS];
static char contexts[16];
static __thread void *context;
static int fault, streams, events;
// Work is numbered from 1, and all up to `finished` is done.
static struct work queue[QUEUE];
static uint64_t finished, queued;

#define READY() do { if (fault) return fault; if (!context) return NO_CONTEXT; } while (0)
#define WORK(number) queue[(number) - finished - 1]

// A device address has the block's number above bit 40.
static void *at(uint64_t address, size_t bytes) {
  uint64_t block = (address >> 40) - 1, offset = address & ((1ull << 40) - 1);
  int mine = block < BLOCKS && blocks[block].data && blocks[block].owner == context;
  return mine && offset + bytes <= blocks[block].bytes ? blocks[block].data + offset : 0;
}

static void complete(uint64_t number) {
  struct work *work = &WORK(number);
  if (work->done) return;
  for (uint64_t n = number - 1; n > finished; n--)
    if (n == work->after || WORK(n).stream == work->stream || !WORK(n).stream || !work->stream) complete(n);
  work->done = 1;
  if (work->run && !fault) work->run(work);
}

static int drain(void) {
  for (uint64_t n = queued; n > finished; n--) complete(n);
  finished = queued;
  return fault;
}

struct graph { int count; struct work nodes[64]; };
static struct graph *capturing;
static uint64_t replays, cubins;

static struct work *enqueue(void *stream, void (*run)(struct work *)) {
  if (capturing) return capturing->nodes[capturing->count] = (struct work){.run = run}, &capturing->nodes[capturing->count++];
  if (queued - finished == QUEUE) drain();
  queued++;
  WORK(queued) = (struct work){.run = run, .stream = (int)(intptr_t)stream};
  return &WORK(queued);
}

static int lost(void) {
  Dl_info self;
  char file[4096];
  dladdr(lost, &self);
  snprintf(file, sizeof file, "%.*s/lost", (int)(strrchr(self.dli_fname, '/') - self.dli_fname), self.dli_fname);
  return access(file, F_OK) == 0;
}

int cuInit(unsigned flags) { return lost() ? NO_DEVICE : OK; }
int cuMemGetInfo_v2(size_t *left, size_t *total) { READY(); *left = 79ull << 30, *total = 80ull << 30; return lost() ? UNKNOWN : OK; }
int cuDeviceGetCount(int *count) { *count = atoi(getenv("FAKE_CUDA_DEVICES") ?: "1"); return OK; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return OK; }
int cuDeviceGetName(char *name, int length, int device) { strncpy(name, "Fake GPU", length); return OK; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { *bytes = 80ull << 30; return OK; }
int cuDevicePrimaryCtxRetain(void **out, int device) { *out = &contexts[device]; return OK; }
int cuDevicePrimaryCtxRelease_v2(int device) { return OK; }
int cuCtxSynchronize(void) { READY(); return drain(); }

int cuCtxSetCurrent(void *current) {
  if (context != current) drain();
  context = current;
  return OK;
}

int cuDeviceGetAttribute(int *value, int which, int device) {
  static const int values[] = {[1] = 1024, 1024, 1024, 64, 2147483647, 65535, 65535, [16] = 132, [75] = 9, 0, [97] = 232448};
  *value = values[which];
  return OK;
}

// Streams and events. There are few of each, so that a leak shows.

int cuStreamCreate(intptr_t *stream, unsigned flags) {
  READY();
  *stream = ++streams;
  return flags ? INVALID_VALUE : streams < STREAMS ? OK : OUT_OF_MEMORY;
}

int cuStreamDestroy_v2(void *stream) { READY(); return OK; }
int cuEventCreate(uint64_t **event, unsigned flags) { READY(); *event = calloc(1, 8); return ++events < EVENTS ? OK : OUT_OF_MEMORY; }
int cuEventDestroy_v2(uint64_t *event) { READY(); free(event); events--; return OK; }
int cuEventRecord(uint64_t *event, void *stream) { READY(); enqueue(stream, 0); *event = queued; return OK; }
int cuEventSynchronize(uint64_t *event) { READY(); return drain(); }
int cuStreamWaitEvent(void *stream, uint64_t *event, unsigned flags) { READY(); enqueue(stream, 0)->after = *event; return OK; }

// Each piece of work takes a millisecond.
int cuEventElapsedTime(float *milliseconds, uint64_t *start, uint64_t *stop) {
  READY();
  *milliseconds = *stop - *start - 1;
  return *start && *start < *stop && *stop <= finished ? OK : INVALID_HANDLE;
}

// Graphs.

int cuStreamBeginCapture_v2(void *stream, int mode) {
  READY();
  if (!stream) return INVALID_VALUE;
  capturing = calloc(1, sizeof *capturing);
  return OK;
}

int cuStreamEndCapture(void *stream, struct graph **graph) { READY(); *graph = capturing; capturing = 0; return OK; }
int cuGraphDestroy(struct graph *graph) { READY(); free(graph); return OK; }
int cuGraphExecDestroy(struct graph *graph) { return cuGraphDestroy(graph); }

int cuGraphInstantiateWithFlags(struct graph **copy, struct graph *graph, uint64_t flags) {
  READY();
  *copy = memcpy(malloc(sizeof *graph), graph, sizeof *graph);
  return OK;
}

int cuGraphLaunch(struct graph *graph, void *stream) {
  READY();
  replays++;
  for (struct work *node = graph->nodes; node < graph->nodes + graph->count; node++)
    memcpy(enqueue(stream, node->run)->words, node->words, sizeof node->words);
  return OK;
}

// Memory. No allocation may pass 1 GiB.

int cuMemAlloc_v2(uint64_t *address, size_t bytes) {
  READY();
  uint64_t block = 0;
  while (block < BLOCKS && blocks[block].data) block++;
  if (block == BLOCKS || bytes > 1 << 30) return OUT_OF_MEMORY;
  blocks[block].data = memset(malloc(blocks[block].bytes = bytes), 0x5a, bytes);
  blocks[block].owner = context;
  *address = (block + 1) << 40;
  return OK;
}

int cuMemFree_v2(uint64_t address) {
  READY();
  drain();
  if (!at(address, 0)) return INVALID_VALUE;
  free(at(address, 0));
  blocks[(address >> 40) - 1].data = 0;
  return fault;
}

static int move(void *to, const void *from, size_t bytes) {
  READY();
  if (drain()) return fault;
  if (!to || !from) return INVALID_VALUE;
  memcpy(to, from, bytes);
  return OK;
}

int cuMemcpyHtoD_v2(uint64_t to, const void *from, size_t bytes) { return move(at(to, bytes), from, bytes); }
int cuMemcpyDtoH_v2(void *to, uint64_t from, size_t bytes) { return move(to, at(from, bytes), bytes); }

static void copy(struct work *work) { memmove((void *)work->words[0], (void *)work->words[1], work->words[2]); }
static void fill(struct work *work) { memset((void *)work->words[0], work->words[1], work->words[2]); }

static int later(void *stream, void (*run)(struct work *), void *to, uint64_t from, size_t bytes) {
  READY();
  if (!to) return INVALID_VALUE;
  memcpy(enqueue(stream, run)->words, (uint64_t[]){(uint64_t)to, from, bytes}, 24);
  return OK;
}

int cuMemcpyDtoDAsync_v2(uint64_t to, uint64_t from, size_t bytes, void *stream) {
  return at(from, bytes) ? later(stream, copy, at(to, bytes), (uint64_t)at(from, bytes), bytes) : INVALID_VALUE;
}

int cuMemsetD8_v2(uint64_t to, unsigned char value, size_t bytes) { return later(0, fill, at(to, bytes), value, bytes); }

// A tensor map here is its arguments, as 16 words: type, rank, address, the four options, and three each
// of sizes, strides and box sizes.
int cuTensorMapEncodeTiled(uint64_t *map, int type, unsigned rank, uint64_t address, const uint64_t *sizes,
                           const uint64_t *strides, const uint32_t *box, const uint32_t *steps, int interleave,
                           int swizzle, int promotion, int fill) {
  READY();
  if ((uintptr_t)map % 64 || rank > 3 || !at(address, 1)) return INVALID_VALUE;
  memcpy(map, (uint64_t[WORDS]){type, rank, address, interleave, swizzle, promotion, fill}, 128);
  for (unsigned i = 0; i < rank; i++) {
    if (steps[i] != 1) return INVALID_VALUE;
    map[7 + i] = sizes[i];
    map[10 + i] = i ? strides[i - 1] : 0;
    map[13 + i] = box[i];
  }
  return OK;
}

// Kernels.

// A module of a cubin has kernels of any name.
int cuModuleLoadData(char **module, const char *code) {
  READY();
  int binary = !strncmp(code, "\177ELF", 4);
  cubins += binary;
  *module = strdup(binary ? "" : code);
  return binary || strstr(code, ".target sm_90a\n") ? OK : INVALID_PTX;
}

int cuModuleUnload(char *module) { READY(); free(module); return OK; }
// Every kernel here needs 16 bytes of shared memory more than it says.
int cuFuncSetAttribute(char *function, int which, int value) { READY(); return value > 232432 ? INVALID_VALUE : OK; }

int cuModuleGetFunction(char **function, char *module, const char *name) {
  READY();
  *function = strdup(name);
  return !*module || strstr(module, name) ? OK : NOT_FOUND;
}

// saxpy(a: f32, x: memref<?xf32>, y: memref<?xf32>)
static void saxpy(struct work *work) {
  float a = *(float *)work->words, *x = at(work->words[1], 4 * work->words[3]), *y = at(work->words[2], 4 * work->words[3]);
  if (!x || !y) fault = ILLEGAL_ADDRESS;
  for (uint64_t i = 0; !fault && i < work->words[3] && i < work->words[4]; i++) y[i] += a * x[i];
}

// show_launch(out: memref<16xi64>) writes its grid, block, shared bytes, cluster, whether its stream is the main one,
// and how many graphs and cubins the driver has had.
static void show_launch(struct work *work) { memcpy(at(work->words[0], 128), work->words + 1, 104); }

// show_map(out: memref<16xi64>, map) writes the map, with the first byte of its tensor in place of the address.
static void show_map(struct work *work) {
  uint64_t *out = memcpy(at(work->words[0], 128), at(work->words[1], 128), 128);
  out[2] = *(uint8_t *)at(out[2], 1);
}

static void crash(struct work *work) { fault = ILLEGAL_ADDRESS; }

struct attribute { int id; union { void *pointer; unsigned cluster[3]; char room[64]; }; };
struct config { unsigned grid[3], block[3], shared; void *stream; struct attribute *attributes; unsigned count; };

int cuLaunchKernelEx(const struct config *c, char *function, uint64_t **parameters, void **extra) {
  READY();
  if (c->count > 1 || (c->count && c->attributes->id != 4)) return INVALID_VALUE;
  unsigned *cluster = c->count ? c->attributes->cluster : (unsigned[3]){};
  struct work *work = enqueue(c->stream, crash);
  if (!strcmp(function, "saxpy")) {
    work->run = saxpy;
    memcpy(work->words, (uint64_t[]){*(uint32_t *)parameters[0], *parameters[2], *parameters[7], *parameters[4],
                                     (uint64_t)c->grid[0] * c->block[0]}, 40);
  } else if (!strcmp(function, "show_launch")) {
    work->run = show_launch;
    memcpy(work->words, (uint64_t[]){*parameters[1], c->grid[0], c->grid[1], c->grid[2], c->block[0], c->block[1],
                                     c->block[2], c->shared, cluster[0], cluster[1], cluster[2], !c->stream, replays, cubins}, 112);
  } else if (!strcmp(function, "show_map")) {
    work->run = show_map;
    memcpy(work->words, (uint64_t[]){*parameters[1], *parameters[5]}, 16);
  }
  return OK;
}

int cuLaunchKernel(char *function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                   unsigned shared, void *stream, uint64_t **parameters, void **extra) {
  return cuLaunchKernelEx(&(struct config){{gx, gy, gz}, {bx, by, bz}, shared, stream}, function, parameters, extra);
}
