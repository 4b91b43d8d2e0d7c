// Stands in for NVIDIA's driver, to show that calls and data cross JCuda intact. It cannot run PTX:
// it knows what a few kernels do by their names, and any other faults. Its device addresses are not
// the host's, and it is as strict as the driver about contexts, bounds and faults that stick.
// It puts work off until someone waits, and then does the newest first that streams and events
// allow, so that a missing wait gives a wrong result. FAKE_CUDA_DEVICES says how many GPUs it has.
// Files beside the library make it misbehave. Some hold a number:
//   lost         the GPUs are gone                 init       the error of cuInit
//   version      of CUDA, as 12040                 generation of GPU 0, as 70
//   full         the GPU that has no room          mode       the compute mode
//   refuse_ptx   the error of loading PTX          quiet      that leaves no log
//   refuse_cubin cubins do not load                hang       the kernel `ids` never ends
//   time.KERNEL  the milliseconds that the kernel takes; it then does nothing
//   spoil.KERNEL the parameter at whose address such a kernel writes a 1.0f
// Memory that processes share lies in the file `ipc` there, which must have room for it.
// With FAKE_CUDA_TRACE, it prints each launch, and a kernel that it does not know only checks its pointers.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

enum { OK = 0, INVALID_VALUE = 1, OUT_OF_MEMORY = 2, NO_CONTEXT = 201, INVALID_PTX = 218, INVALID_HANDLE = 400 };
enum { NO_DEVICE = 100, UNKNOWN = 999, NOT_FOUND = 500, NOT_READY = 600, ILLEGAL_ADDRESS = 700 };
enum { UNAVAILABLE = 46, NOT_SUPPORTED = 801, INVALID_IMAGE = 200, EXCLUSIVE_PROCESS = 3, THREADS = 132 * 2048, DEFAULT_STACK = 1024 };
enum { BLOCKS = 256, STREAMS = 64, EVENTS = 1024, QUEUE = 4096, WORDS = 16 };

struct work {
  void (*run)(struct work *);
  uint64_t words[WORDS];
  int stream, done;
  // The number of the work that an event made this wait for, or 0.
  uint64_t after;
};


static struct { char *data; size_t bytes; void *owner; uint64_t shared_at; } blocks[BLOCKS];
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
// What show_driver writes.
static struct { uint64_t replays, cubins, events, allocations, bytes, stack, waits, pageable; } seen = {.stack = DEFAULT_STACK};

static struct work *enqueue(void *stream, void (*run)(struct work *)) {
  if (capturing) return capturing->nodes[capturing->count] = (struct work){.run = run}, &capturing->nodes[capturing->count++];
  if (queued - finished == QUEUE) drain();
  queued++;
  WORK(queued) = (struct work){.run = run, .stream = (int)(intptr_t)stream};
  return &WORK(queued);
}

static const char *library(void) {
  Dl_info self;
  dladdr(library, &self);
  return self.dli_fname;
}

static FILE *beside(const char *name, const char *mode) {
  char path[4096];
  snprintf(path, sizeof path, "%.*s/%s", (int)(strrchr(library(), '/') - library()), library(), name);
  return fopen(path, mode);
}

// The number in a file beside the library: 0 if it is empty, and `otherwise` if it is not there.
static int setting(const char *name, int otherwise) {
  FILE *file = beside(name, "r");
  int number = 0;
  if (!file) return otherwise;
  fscanf(file, "%d", &number);
  fclose(file);
  return number;
}

static int kernel_setting(const char *kind, const char *kernel) {
  char name[256];
  snprintf(name, sizeof name, "%s.%s", kind, kernel);
  return setting(name, -1);
}

static void spoil(struct work *work) { *(float *)at(work->words[0], sizeof(float)) = 1; }

static int lost(void) { return setting("lost", -1) >= 0; }

int cuInit(unsigned flags) { return lost() ? NO_DEVICE : setting("init", OK); }
int cuDriverGetVersion(int *version) { *version = setting("version", 13000); return OK; }
int cuMemGetInfo_v2(size_t *left, size_t *total) { READY(); *left = 79ull << 30, *total = 80ull << 30; return lost() ? UNKNOWN : OK; }
int cuDeviceGetCount(int *count) { *count = atoi(getenv("FAKE_CUDA_DEVICES") ?: "1"); return OK; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return OK; }
int cuDeviceGetName(char *name, int length, int device) { strncpy(name, "Fake GPU", length); return OK; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { *bytes = 80ull << 30; return OK; }
int cuCtxSynchronize(void) { READY(); seen.waits++; return drain(); }

// A lock on the library's own file stands for an exclusive GPU.
static int lock;

int cuDevicePrimaryCtxRetain(void **out, int device) {
  if (setting("full", -1) == device) return OUT_OF_MEMORY;
  if (!lock) lock = open(library(), O_RDONLY);
  if (setting("mode", 0) == EXCLUSIVE_PROCESS && flock(lock, LOCK_EX | LOCK_NB)) return UNAVAILABLE;
  *out = &contexts[device];
  return OK;
}

int cuDevicePrimaryCtxRelease_v2(int device) { context = 0; return flock(lock, LOCK_UN); }

// The stacks may take 32 GiB.
int cuCtxSetLimit(int limit, size_t bytes) {
  READY();
  if (limit) return INVALID_VALUE;
  if (bytes * THREADS > 32ull << 30) return OUT_OF_MEMORY;
  seen.stack = bytes;
  return drain();
}

int cuCtxSetCurrent(void *current) {
  if (context != current) drain();
  context = current;
  return OK;
}

static __thread void *pushed;
int cuCtxGetCurrent(void **current) { *current = context; return OK; }
int cuCtxGetDevice(int *device) { READY(); *device = (char *)context - contexts; return OK; }
int cuCtxPushCurrent_v2(void *current) { pushed = context, context = current; return OK; }
int cuCtxPopCurrent_v2(void **current) { *current = context, context = pushed; return OK; }

int cuDeviceGetAttribute(int *value, int which, int device) {
  static const int values[] = {[1] = 1024, 1024, 1024, 64, 2147483647, 65535, 65535, [16] = 132, [39] = 2048, [97] = 232448};
  int generation = device ? 90 : setting("generation", 90);
  *value = which == 20 ? setting("mode", 0) : which == 75 ? generation / 10 : which == 76 ? generation % 10 : values[which];
  return which == 13 && lost() ? UNKNOWN : OK;
}

// Streams and events. There are few of each, so that a leak shows.

int cuStreamCreate(intptr_t *stream, unsigned flags) {
  READY();
  *stream = ++streams;
  return flags ? INVALID_VALUE : streams < STREAMS ? OK : OUT_OF_MEMORY;
}

int cuStreamSynchronize(void *stream) { READY(); return drain(); }
int cuStreamDestroy_v2(void *stream) { READY(); return OK; }

// An event is the number of the work that it follows, and its flags.
int cuEventCreate(uint64_t **event, unsigned flags) {
  READY();
  (*event = calloc(2, 8))[1] = flags;
  return ++events < EVENTS ? OK : OUT_OF_MEMORY;
}

int cuEventDestroy_v2(uint64_t *event) { READY(); free(event); events--; return OK; }
int cuEventRecord(uint64_t *event, void *stream) { READY(); enqueue(stream, 0); *event = queued; seen.events += !event[1]; return OK; }
int cuEventQuery(uint64_t *event) { READY(); return *event <= finished ? OK : NOT_READY; }
int cuStreamWaitEvent(void *stream, uint64_t *event, unsigned flags) { READY(); enqueue(stream, 0)->after = *event; return OK; }

// Later work stays undone, so that a wait for the wrong event shows.
int cuEventSynchronize(uint64_t *event) {
  READY();
  if (*event <= finished) return OK;
  uint64_t all = queued, first = finished;
  queued = *event;
  drain();
  memmove(queue, queue + (queued - first), (all - queued) * sizeof *queue);
  queued = all;
  return fault;
}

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
  seen.replays++;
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
  blocks[block].owner = context, blocks[block].shared_at = 0;
  *address = (block + 1) << 40;
  seen.allocations++, seen.bytes += bytes;
  return OK;
}

int cuMemFree_v2(uint64_t address) {
  READY();
  drain();
  if (!at(address, 0)) return INVALID_VALUE;
  if (!blocks[(address >> 40) - 1].shared_at) free(at(address, 0));
  blocks[(address >> 40) - 1].data = 0;
  seen.bytes -= blocks[(address >> 40) - 1].bytes;
  return fault;
}

int cuMemAllocAsync(uint64_t *address, size_t bytes, void *stream) { return cuMemAlloc_v2(address, bytes); }
int cuMemFreeAsync(uint64_t address, void *stream) { return cuMemFree_v2(address); }

int cuMemGetAddressRange_v2(uint64_t *start, size_t *bytes, uint64_t address) {
  READY();
  if (!at(address, 0)) return NOT_FOUND;
  *start = address >> 40 << 40, *bytes = blocks[(address >> 40) - 1].bytes;
  return OK;
}

// IPC. The file's first word counts the bytes that have been given out.
struct handle { uint64_t at, bytes, process, unused[5]; };

static char *shared(void) {
  static char *pages;
  FILE *file = pages ? 0 : beside("ipc", "r+");
  if (file) pages = mmap(0, 1 << 30, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file), 0);
  return pages;
}

int cuIpcGetMemHandle(struct handle *handle, uint64_t address) {
  READY();
  if (!shared()) return NOT_SUPPORTED;
  if (drain() || !at(address, 0) || address << 24) return INVALID_VALUE;
  typeof(*blocks) *block = &blocks[(address >> 40) - 1];
  if (!block->shared_at) {
    block->shared_at = 256 + __atomic_fetch_add((uint64_t *)shared(), block->bytes + 255 & ~255ull, __ATOMIC_SEQ_CST);
    block->data = memcpy(shared() + block->shared_at, block->data, block->bytes);
  }
  *handle = (struct handle){block->shared_at, block->bytes, getpid()};
  return OK;
}

int cuIpcOpenMemHandle_v2(uint64_t *address, struct handle handle, unsigned flags) {
  READY();
  if (!shared() || !handle.at || handle.at + handle.bytes > 256 + *(uint64_t *)shared() + 255) return INVALID_HANDLE;
  if (handle.process == getpid()) return NO_CONTEXT;
  int result = cuMemAlloc_v2(address, handle.bytes);
  if (result) return result;
  free(at(*address, 0));
  blocks[(*address >> 40) - 1].data = shared() + (blocks[(*address >> 40) - 1].shared_at = handle.at);
  return OK;
}

int cuIpcCloseMemHandle(uint64_t address) { return cuMemFree_v2(address); }

static int move(void *to, const void *from, size_t bytes) {
  READY();
  seen.pageable++;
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

// Only the newest block of pinned memory is known as such.
static char *pinned;
static size_t pinned_bytes;

static int is_pinned(const char *host, size_t bytes) { return host >= pinned && host + bytes <= pinned + pinned_bytes; }
int cuMemHostAlloc(void **host, size_t bytes, unsigned flags) { READY(); *host = pinned = malloc(pinned_bytes = bytes); return OK; }
int cuMemFreeHost(void *host) { READY(); pinned_bytes = 0; return queued > finished ? INVALID_VALUE : OK; }

int cuMemcpyHtoDAsync_v2(uint64_t to, const void *from, size_t bytes, void *stream) {
  seen.pageable += !is_pinned(from, bytes);
  return later(stream, copy, at(to, bytes), (uint64_t)from, bytes);
}

int cuMemcpyDtoHAsync_v2(void *to, uint64_t from, size_t bytes, void *stream) {
  seen.pageable += !is_pinned(to, bytes);
  return at(from, bytes) ? later(stream, copy, to, (uint64_t)at(from, bytes), bytes) : INVALID_VALUE;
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
  if (binary && setting("refuse_cubin", -1) >= 0) return INVALID_IMAGE;
  seen.cubins += binary;
  *module = strdup(binary ? "" : code);
  return binary || strstr(code, ".target sm_90a\n") ? OK : INVALID_PTX;
}

int cuModuleLoadDataEx(char **module, const char *code, unsigned count, const int *options, void **values) {
  int refusal = setting("refuse_ptx", OK);
  char *log = 0;
  size_t room = 0;
  for (unsigned i = 0; i < count; i++) {
    if (options[i] == 5) log = values[i];
    if (options[i] == 6) room = (unsigned)(uintptr_t)values[i];
  }
  if (refusal && log && setting("quiet", -1) < 0) snprintf(log, room, "ptxas application ptx input, line 7; error : not today");
  return refusal ?: cuModuleLoadData(module, code);
}

// A kernel's frame is the number at the end of its name, as in idle_49152.
int cuFuncGetAttribute(int *value, int which, char *function) {
  READY();
  *value = strncmp(function, "idle_", 5) ? 0 : atoi(function + 5);
  return which == 3 ? OK : INVALID_VALUE;
}

int cuModuleUnload(char *module) { READY(); free(module); return OK; }
// Every kernel here needs 16 bytes of shared memory more than it says.
int cuFuncSetAttribute(char *function, int which, int value) { READY(); return value > 232432 ? INVALID_VALUE : OK; }

// It starts with its name, so that it serves as one.
struct function { char name[256]; int count, bytes[64]; };

int cuModuleGetFunction(struct function **function, char *module, const char *name) {
  READY();
  char entry[300];
  snprintf((*function = calloc(1, sizeof **function))->name, sizeof (*function)->name, "%s", name);
  snprintf(entry, sizeof entry, ".entry %s(", name);
  char *line = strstr(module, entry), *end = line ? strchr(line, ')') : 0;
  while (line && (line = strstr(line + 1, ".param .")) && line < end && (*function)->count < 64)
    (*function)->bytes[(*function)->count++] = line[8] == 'a' ? atoi(strchr(line, '[') + 1) : atoi(line + 9) / 8;
  return !*module || strstr(module, name) ? OK : NOT_FOUND;
}

// saxpy(a: f32, x: memref<?xf32>, y: memref<?xf32>)
static void saxpy(struct work *work) {
  float a = *(float *)work->words, *x = at(work->words[1], 4 * work->words[3]), *y = at(work->words[2], 4 * work->words[3]);
  if (!x || !y) fault = ILLEGAL_ADDRESS;
  for (uint64_t i = 0; !fault && i < work->words[3] && i < work->words[4]; i++) y[i] += a * x[i];
}

// show_launch(out: memref<16xi64>) writes its grid, block, shared bytes, cluster, and whether its stream is the main one.
static void show_launch(struct work *work) { memcpy(at(work->words[0], 128), work->words + 1, 88); }

// show_driver(out: memref<16xi64>) writes how many graph replays, cubins, timing events and allocations there have been,
// the bytes allocated now, the stack limit, and how many context-wide waits and pageable copies there have been.
static void show_driver(struct work *work) { memcpy(at(work->words[0], 128), work->words + 1, sizeof seen); }

// show_map(out: memref<16xi64>, map) writes the map, with the first byte of its tensor in place of the address.
static void show_map(struct work *work) {
  uint64_t *out = memcpy(at(work->words[0], 128), at(work->words[1], 128), 128);
  out[2] = *(uint8_t *)at(out[2], 1);
}

static void hang(struct work *work) { for (;;) sleep(1); }
static void crash(struct work *work) { fault = ILLEGAL_ADDRESS; }

struct attribute { int id; union { void *pointer; unsigned cluster[3]; char room[64]; }; };
struct config { unsigned grid[3], block[3], shared; void *stream; struct attribute *attributes; unsigned count; };

// Prints a parameter as its words. One that looks like a device address must be one, a tensor map's too.
static void trace(const struct config *c, unsigned *cluster, struct function *function, uint64_t **parameters, struct work *work) {
  printf("launch %s grid %u,%u,%u block %u,%u,%u cluster %u,%u,%u shared %u stream %d:", function->name, c->grid[0], c->grid[1],
         c->grid[2], c->block[0], c->block[1], c->block[2], cluster[0], cluster[1], cluster[2], c->shared, work->stream);
  work->run = 0;
  for (int i = 0; i < function->count; i++) {
    uint64_t words[WORDS] = {};
    memcpy(words, parameters[i], function->bytes[i]);
    for (int w = 0; w * 8 < function->bytes[i]; w++) {
      printf(w ? ",%lx" : " %lx", words[w]);
      if (words[w] >> 40 && words[w] >> 40 <= BLOCKS && !at(words[w], 0)) work->run = crash;
    }
  }
  puts("");
  fflush(stdout);
}

int cuLaunchKernelEx(const struct config *c, char *function, uint64_t **parameters, void **extra) {
  READY();
  if (c->count > 1 || (c->count && c->attributes->id != 4)) return INVALID_VALUE;
  unsigned *cluster = c->count ? c->attributes->cluster : (unsigned[3]){};
  int milliseconds = kernel_setting("time", function), spoiled = kernel_setting("spoil", function);
  for (int i = 1; i < milliseconds; i++) enqueue(c->stream, 0);
  struct work *work = enqueue(c->stream, crash);
  if (getenv("FAKE_CUDA_TRACE")) trace(c, cluster, (struct function *)function, parameters, work);
  if (milliseconds > 0) {
    work->run = spoiled < 0 ? 0 : spoil;
    work->words[0] = spoiled < 0 ? 0 : *parameters[spoiled];
  } else if (!strcmp(function, "saxpy")) {
    work->run = saxpy;
    memcpy(work->words, (uint64_t[]){*(uint32_t *)parameters[0], *parameters[2], *parameters[7], *parameters[4],
                                     (uint64_t)c->grid[0] * c->block[0]}, 40);
  } else if (!strcmp(function, "show_launch")) {
    work->run = show_launch;
    memcpy(work->words, (uint64_t[]){*parameters[1], c->grid[0], c->grid[1], c->grid[2], c->block[0], c->block[1],
                                     c->block[2], c->shared, cluster[0], cluster[1], cluster[2], !c->stream}, 96);
  } else if (!strcmp(function, "show_driver")) {
    work->run = show_driver;
    work->words[0] = *parameters[1];
    memcpy(work->words + 1, &seen, sizeof seen);
  } else if (!strcmp(function, "products") || !strncmp(function, "idle", 4)) {
    work->run = 0;
  } else if (!strcmp(function, "ids") && setting("hang", -1) >= 0) {
    work->run = hang;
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
