/* A stand-in for NVIDIA's driver, libcuda.so.1, that runs no kernel.
 *
 * Against it numba-cuda's real host code compiles, links, allocates, copies and launches, so that
 * code can be timed and tested without a card. It plays two cards of compute capability 9.0, and
 * refuses what the driver's manual says is refused: using memory with no current context, and a
 * cooperative grid that cannot be resident at once.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { SUCCESS = 0, NO_CONTEXT = 201, GRID_TOO_LARGE = 720, NOT_SUPPORTED = 801 };
enum { CARDS = 2, MULTIPROCESSORS = 132, BLOCKS_A_MULTIPROCESSOR = 12, HEADER = 64 };

/* Tests read and set these. */
long long capacity = 80LL << 30, bytes_held, most_bytes_held, bytes_uploaded;
long long capability_major = 9, cooperative = 1;
long long launches, cooperative_launches, last_blocks;

/* A context is the number of its card, plus one. The bottom of the stack is "none". */
static __thread long contexts[64];
static __thread int depth;
#define NEEDS_CONTEXT if (!contexts[depth]) return NO_CONTEXT

int cuInit(unsigned flags) { return SUCCESS; }
int cuDriverGetVersion(int *version) { *version = 13000; return SUCCESS; }
int cuGetErrorName(int error, const char **name) { *name = "stand-in"; return SUCCESS; }
int cuGetErrorString(int error, const char **text) { *text = "refused"; return SUCCESS; }

int cuDeviceGetCount(int *count) { *count = CARDS; return SUCCESS; }
int cuDeviceGet(int *device, int number) { *device = number; return SUCCESS; }
int cuDeviceGetName(char *name, int size, int device) { strcpy(name, "stand-in"); return SUCCESS; }
int cuDeviceGetUuid(char *uuid, int device) { memset(uuid, device, 16); return SUCCESS; }

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    enum { MULTIPROCESSOR_COUNT = 16, CAPABILITY_MAJOR = 75, COOPERATIVE_LAUNCH = 95 };
    *value = attribute == MULTIPROCESSOR_COUNT ? MULTIPROCESSORS
           : attribute == CAPABILITY_MAJOR     ? capability_major
           : attribute == COOPERATIVE_LAUNCH && cooperative;
    return SUCCESS;
}

int cuDevicePrimaryCtxRetain(long *context, int device) { *context = device + 1; return SUCCESS; }
int cuDevicePrimaryCtxRelease(int device) { return SUCCESS; }
int cuCtxGetCurrent(long *context) { *context = contexts[depth]; return SUCCESS; }
int cuCtxGetDevice(int *device) { NEEDS_CONTEXT; *device = contexts[depth] - 1; return SUCCESS; }
int cuCtxPushCurrent(long context) { contexts[++depth] = context; return SUCCESS; }
int cuCtxSetCurrent(long context) { depth += !depth; contexts[depth] = context; return SUCCESS; }

int cuStreamGetCtx(void *stream, long *context) { NEEDS_CONTEXT; return cuCtxGetCurrent(context); }

int cuCtxPopCurrent(long *context) {
    NEEDS_CONTEXT;
    if (context) *context = contexts[depth];
    depth--;
    return SUCCESS;
}

int cuMemGetInfo(size_t *unused, size_t *total) {
    NEEDS_CONTEXT;
    *unused = capacity - bytes_held;
    *total = capacity;
    return SUCCESS;
}

/* Device memory is the host's, with its size kept in front of it. */
int cuMemAlloc(char **memory, size_t size) {
    NEEDS_CONTEXT;
    size_t *header = calloc(1, HEADER + size);
    bytes_held += *header = size;
    if (bytes_held > most_bytes_held) most_bytes_held = bytes_held;
    *memory = (char *)header + HEADER;
    return SUCCESS;
}

int cuMemFree(char *memory) {
    NEEDS_CONTEXT;
    bytes_held -= *(size_t *)(memory - HEADER);
    free(memory - HEADER);
    return SUCCESS;
}

int cuMemcpyDtoH(void *to, void *from, size_t size) {
    NEEDS_CONTEXT;
    memcpy(to, from, size);
    return SUCCESS;
}

int cuMemcpyHtoD(void *to, void *from, size_t size) {
    bytes_uploaded += size;
    return cuMemcpyDtoH(to, from, size);
}

static int new_handle(long *handle) { static long last; *handle = ++last; return SUCCESS; }
int cuLibraryLoadData(long *library) { return new_handle(library); }
int cuLibraryGetKernel(long *kernel) { return new_handle(kernel); }
int cuLibraryUnload(long library) { return SUCCESS; }
int cuKernelGetAttribute(int *value) { *value = 0; return SUCCESS; }

int cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks) {
    *blocks = BLOCKS_A_MULTIPROCESSOR;
    return SUCCESS;
}

struct attribute { int id; _Alignas(8) int value[16]; };
struct launch {
    unsigned grid[3], block[3], shared_bytes;
    void *stream;
    struct attribute *attributes;
    unsigned attribute_count;
};

int cuLaunchKernelEx(const struct launch *launch) {
    enum { COOPERATIVE = 2 };
    NEEDS_CONTEXT;
    for (unsigned one = 0; one < launch->attribute_count; one++) {
        if (launch->attributes[one].id != COOPERATIVE || !launch->attributes[one].value[0]) continue;
        if (launch->grid[0] > MULTIPROCESSORS * BLOCKS_A_MULTIPROCESSOR) return GRID_TOO_LARGE;
        cooperative_launches++;
    }
    launches++;
    last_blocks = launch->grid[0];
    return SUCCESS;
}

static int unsupported(void) { return NOT_SUPPORTED; }

/* NVIDIA's bindings find every other function through this one. */
int cuGetProcAddress_v2(const char *name, void **function, int version, long flags, int *status) {
    void *found = dlsym(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), name);
    *function = found ? found : (void *)unsupported;
    if (status) *status = SUCCESS;
    return SUCCESS;
}
