// A stand-in for libcuda that runs the kernels' source on the host, and aborts on any misuse.
//
// The variables MOCK_DRIVER, MOCK_CARDS, MOCK_CAPABILITY and MOCK_MEMORY describe the machine.

#include <sys/mman.h>
#include <unistd.h>

#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "device.h"

#define __CUDA_ARCH__ 750
namespace sm_75 {
#include "../../kernels/all.cu"
}
#undef __CUDA_ARCH__
#define __CUDA_ARCH__ 900
namespace sm_90 {
#include "../../kernels/all.cu"
}

enum Result { SUCCESS = 0, OUT_OF_MEMORY = 2, NO_DEVICE = 100, NO_BINARY = 209, NOT_FOUND = 500 };

static long setting(const char* name, long usual) { return getenv(name) ? atol(getenv(name)) : usual; }

static std::mutex busy;
static std::map<char*, size_t> arrays;
static size_t used, memory = setting("MOCK_MEMORY", 1L << 30);
static thread_local void* current;
static thread_local long capability = setting("MOCK_CAPABILITY", 90);

static std::unique_lock<std::mutex> in_context() {
  if (!current) misuse("a call on a thread without a context");
  return std::unique_lock(busy);
}

static void check(const void* pointer, size_t size) {
  auto array = arrays.upper_bound((char*)pointer);
  if (array == arrays.begin() || (--array, (char*)pointer + size > array->first + array->second))
    misuse("an address outside every array");
}

typedef std::function<void(void**)> Launch;

template <class T> T argument(void* place) {
  if constexpr (std::is_pointer_v<T>)
    if (*(T*)place) check(*(T*)place, 0);
  return *(T*)place;
}

template <class... T, size_t... at>
void prepare(void (*kernel)(T...), void** places, std::index_sequence<at...>) {
  fibers::kernel = std::bind(kernel, argument<T>(places[at])...);
}

template <class... T> Launch launcher(void (*kernel)(T...)) {
  return [=](void** places) { prepare(kernel, places, std::index_sequence_for<T...>()); };
}

// Only one kernel depends on the card, and compiling the others once is quicker.
#define ONCE(name) {#name, launcher(sm_75::name)}
static std::map<std::string, Launch> kernels = {
    ONCE(add_neighbours), ONCE(choose_hardest), ONCE(gather_slots), ONCE(hold_contests),
    ONCE(learn_triples),  ONCE(list_pairs),     ONCE(multiply),     ONCE(scale_values),
    ONCE(scan_items),     ONCE(scatter_slots),  ONCE(start_lists),  ONCE(step_rows),
    ONCE(turn_rows),      {"learn_triples 90", launcher(sm_90::learn_triples)}};

// An array ends where its pages do, and the next may not be touched.
static size_t padded(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

extern "C" {
void mock_capability(long value) { capability = value; }

int cuDriverGetVersion(int* version) { return *version = setting("MOCK_DRIVER", 12010), SUCCESS; }
int cuInit(unsigned) { return setting("MOCK_CARDS", 1) ? SUCCESS : NO_DEVICE; }
int cuGetErrorString(int, const char** text) { return *text = "an error of the mock", SUCCESS; }
int cuDeviceGet(int* device, int) { return *device = 0, SUCCESS; }
int cuDeviceGetName(char* name, int size, int) { return snprintf(name, size, "mock card"), SUCCESS; }
int cuDevicePrimaryCtxRetain(void** context, int) { return *context = &arrays, SUCCESS; }
int cuDevicePrimaryCtxRelease_v2(int) { return SUCCESS; }
int cuCtxGetCurrent(void** context) { return *context = current, SUCCESS; }
int cuCtxSetCurrent(void* context) { return current = context, SUCCESS; }
// A copy to the card reads its source as late as the driver may: at the next wait.
static thread_local struct { char* to; const char* from; size_t size; } upload;
int cuStreamSynchronize(void*) {
  if (upload.size) memcpy(upload.to, upload.from, upload.size);
  return upload.size = 0, in_context(), SUCCESS;
}
int cuModuleUnload(void*) { return in_context(), SUCCESS; }

int cuDeviceGetAttribute(int* value, int attribute, int) {
  // Multiprocessors, the capability's two parts, and whether there are memory pools.
  std::map<int, long> values = {{16, 2}, {75, capability / 10}, {76, capability % 10}, {115, capability > 75}};
  return *value = values.at(attribute), SUCCESS;
}

int cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, void*, int, size_t, unsigned) {
  return in_context(), *blocks = 2, SUCCESS;
}

int cuModuleLoadData(long* module, const char* ptx) {
  auto lock = in_context();
  *module = atol(strstr(ptx, ".target sm_") + strlen(".target sm_"));
  return *module <= capability ? SUCCESS : NO_BINARY;
}

int cuModuleGetFunction(Launch** function, long module, const char* name) {
  auto found = kernels.find(name + (" " + std::to_string(module)));
  if (found == kernels.end()) found = kernels.find(name);
  return found == kernels.end() ? NOT_FOUND : (*function = &found->second, SUCCESS);
}

int cuLaunchKernel(Launch* function, unsigned blocks, unsigned y, unsigned z, unsigned threads,
                   unsigned rows, unsigned layers, unsigned, void*, void** arguments, void**) {
  auto lock = in_context();
  if (blocks == 0 || blocks > INT32_MAX || threads != fibers::COUNT || y * z * rows * layers != 1)
    misuse("a launch of the wrong shape");
  (*function)(arguments);
  for (gridDim.x = blocks, blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++) fibers::run_block();
  return SUCCESS;
}

int cuMemGetInfo_v2(size_t* free, size_t* total) {
  auto lock = in_context();
  return *free = memory - used, *total = memory, SUCCESS;
}

int cuMemAlloc_v2(char** array, size_t size) {
  auto lock = in_context();
  if (size == 0) misuse("an array of no bytes");
  if (used + size > memory) return OUT_OF_MEMORY;
  size_t page = getpagesize(), whole = padded(size, page);
  char* pages = (char*)mmap(0, whole + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages, whole, PROT_READ | PROT_WRITE);
  memset(pages, 0xff, whole);
  return arrays[*array = pages + whole - padded(size, 4)] = size, used += size, SUCCESS;
}

// The addresses stay reserved, so that a later use faults.
int cuMemFree_v2(char* array) {
  auto lock = in_context();
  size_t size = arrays.at(array), whole = padded(size, getpagesize());
  mmap(array + padded(size, 4) - whole, whole, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  return used -= size, arrays.erase(array), SUCCESS;
}

int cuMemAllocAsync(char** array, size_t size, void*) { return cuMemAlloc_v2(array, size); }
int cuMemFreeAsync(char* array, void*) { return cuMemFree_v2(array); }

int cuMemsetD8Async(char* to, unsigned char value, size_t size, void*) {
  return in_context(), check(to, size), memset(to, value, size), SUCCESS;
}
int cuMemcpyHtoDAsync_v2(char* to, const char* from, size_t size, void*) {
  return in_context(), check(to, size), upload = {to, from, size}, SUCCESS;
}
int cuMemcpyDtoHAsync_v2(char* to, const char* from, size_t size, void*) {
  return in_context(), check(from, size), memcpy(to, from, size), SUCCESS;
}
}
