#include <dlfcn.h>

/* What is used of OpenCL, which is loaded by the first call. */
#define MH_OPENCL_FUNCTIONS(X)                                                                                      \
    X(i32, GetPlatformIDs, u32, void**, u32*)                                                                       \
    X(i32, GetDeviceIDs, void*, u64, u32, void**, u32*)                                                             \
    X(void*, CreateContext, const void*, u32, void**, void*, void*, i32*)                                           \
    X(void*, CreateCommandQueue, void*, void*, u64, i32*)                                                           \
    X(void*, CreateProgramWithSource, void*, u32, const char* const*, const size_t*, i32*)                          \
    X(i32, BuildProgram, void*, u32, void**, const char*, void*, void*)                                             \
    X(i32, ReleaseProgram, void*)                                                                                   \
    X(void*, CreateKernel, void*, const char*, i32*)                                                                \
    X(i32, SetKernelArg, void*, u32, size_t, const void*)                                                           \
    X(i32, ReleaseKernel, void*)                                                                                    \
    X(void*, CreateBuffer, void*, u64, size_t, void*, i32*)                                                         \
    X(i32, ReleaseMemObject, void*)                                                                                 \
    X(i32, EnqueueWriteBuffer, void*, void*, u32, size_t, size_t, const void*, u32, void*, void*)                   \
    X(void*, EnqueueMapBuffer, void*, void*, u32, u64, size_t, size_t, u32, void*, void*, i32*)                     \
    X(i32, EnqueueUnmapMemObject, void*, void*, void*, u32, void*, void*)                                           \
    X(i32, EnqueueNDRangeKernel, void*, void*, u32, const size_t*, const size_t*, const size_t*, u32, void*, void*) \
    X(i32, Finish, void*)
#define MH_OPENCL_FIELD(result, name, ...) result (*name)(__VA_ARGS__);
#define MH_OPENCL_LOAD(result, name, ...)                     \
    if (!(symbol = dlsym(library, "cl" #name))) return -1001; \
    __builtin_memcpy(&mh_cl.name, &symbol, sizeof symbol);

static struct {
    MH_OPENCL_FUNCTIONS(MH_OPENCL_FIELD)
    void *device, *context, *queue;
    bool is_locked;
} mh_cl;

/* On the first GPU, or else the first device. Like the rest, it gives OpenCL's error code. */
static int mh_open_device(void) {
    void *library = dlopen("libOpenCL.so.1", RTLD_NOW), *symbol, *platforms[16];
    if (!library) library = dlopen("libOpenCL.so", RTLD_NOW);
    if (!library) library = dlopen("/System/Library/Frameworks/OpenCL.framework/OpenCL", RTLD_NOW);
    if (!library) return -1001;
    MH_OPENCL_FUNCTIONS(MH_OPENCL_LOAD)
    u32 count = 0;
    MH_TRY(mh_cl.GetPlatformIDs(16, platforms, &count));
    count = min(count, 16);
    i32 code = -1;
    for (u32 i = 0; i < 2 * count && code != 0; ++i)
        code = mh_cl.GetDeviceIDs(platforms[i % count], i < count ? 4 : 0xFFFFFFFF, 1, &mh_cl.device, 0);
    if (code == 0) mh_cl.context = mh_cl.CreateContext(0, 1, &mh_cl.device, 0, 0, &code);
    if (code == 0) mh_cl.queue = mh_cl.CreateCommandQueue(mh_cl.context, mh_cl.device, 0, &code);
    return code;
}

static int mh_build(const char* source, void** built) {
    if (!mh_cl.queue) MH_TRY(mh_open_device());
    if (*built) return 0;
    i32 code = 0;
    void* program = mh_cl.CreateProgramWithSource(mh_cl.context, 1, &source, 0, &code);
    MH_TRY(code);
    code = mh_cl.BuildProgram(program, 1, &mh_cl.device, "-w -cl-fp32-correctly-rounded-divide-sqrt", 0, 0);
    if (code != 0) code = mh_cl.BuildProgram(program, 1, &mh_cl.device, "-w", 0, 0);
    if (code != 0) mh_cl.ReleaseProgram(program);
    if (code == 0) *built = program;
    return code;
}

typedef struct {
    void *handle, *mapped;
    i64 bytes;
} mh_memory;

/* A call on the device. An address there is an offset, and above it the slot that owns the memory. */
typedef struct {
    mh_task* task;
    void* program;
    i64* slots;
    mh_memory* memories;
    int slot_count;
} mh_device;

static int mh_owner_of(i64 address) { return (int)((address + ((i64)1 << 39)) >> 40); }
static i64 mh_offset_of(i64 address) { return address - ((i64)mh_owner_of(address) << 40); }

static void mh_device_free(mh_device* device, int slot) {
    if (device->memories[slot].handle) mh_cl.ReleaseMemObject(device->memories[slot].handle);
    device->memories[slot].handle = 0;
}

static int mh_device_allocate(mh_device* device, int slot, i64 bytes) {
    if (bytes < 0 || bytes > min((i64)1 << 38, (i64)PTRDIFF_MAX / 2)) return mh_out_of_memory;
    i32 code = 0;
    mh_device_free(device, slot);
    device->memories[slot].bytes = bytes + 2 * mh_slack;
    device->memories[slot].handle = mh_cl.CreateBuffer(mh_cl.context, 1, (size_t)bytes + 2 * mh_slack, 0, &code);
    device->slots[slot] = ((i64)slot << 40) + mh_slack;
    return code;
}

/* Turns an address into one that the host can use until mh_unmap. */
static int mh_map(mh_device* device, i64* address) {
    mh_memory* memory = &device->memories[mh_owner_of(*address)];
    i32 code = 0;
    if (!memory->mapped)
        memory->mapped =
            mh_cl.EnqueueMapBuffer(mh_cl.queue, memory->handle, 1, 3, 0, (size_t)memory->bytes, 0, 0, 0, &code);
    *address = MH_ADDRESS(memory->mapped) + mh_offset_of(*address);
    return code;
}

static void mh_unmap(mh_device* device) {
    for (mh_memory* memory = device->memories; memory < device->memories + device->slot_count; ++memory) {
        if (memory->mapped) mh_cl.EnqueueUnmapMemObject(mh_cl.queue, memory->handle, memory->mapped, 0, 0, 0);
        memory->mapped = 0;
    }
}

/* `words` are the grid's rows, so many addresses, and the rest of the kernel's last parameter. */
static int mh_launch(mh_device* device, const char* name, size_t threads, i64 columns, i64* words, u32 addresses,
                     size_t bytes, bool has_words_in_memory) {
    i32 code = 0;
    const i64 rows = words[0];
    void* kernel = mh_cl.CreateKernel(device->program, name, &code);
    MH_TRY(code);
    for (u32 i = 0; i < addresses && code == 0; ++i) {
        code = mh_cl.SetKernelArg(kernel, i, sizeof(void*), &device->memories[mh_owner_of(words[i + 1])].handle);
        words[i + 1] = mh_offset_of(words[i + 1]);
    }
    for (words[0] = 0; columns > 0 && words[0] < rows && code == 0; words[0] += 65535) {
        const size_t whole[] = {(size_t)columns * threads, (size_t)min(rows - words[0], 65535)}, group[] = {threads, 1};
        void* many = has_words_in_memory ? mh_cl.CreateBuffer(mh_cl.context, 1 | 32, bytes, words, &code) : 0;
        if (code == 0)
            code =
                mh_cl.SetKernelArg(kernel, addresses, many ? sizeof many : bytes, many ? (void*)&many : (void*)words);
        if (code == 0) code = mh_cl.EnqueueNDRangeKernel(mh_cl.queue, kernel, 2, 0, whole, group, 0, 0, 0);
        if (many) mh_cl.ReleaseMemObject(many);
    }
    mh_cl.ReleaseKernel(kernel);
    return code;
}

static int mh_copy_and_run(mh_device* device, const mh_pipeline* pipeline, const i64* given, int (*steps)(mh_device*)) {
    MH_EACH_BUFFER(pipeline, argument) {
        const mh_range range = mh_range_of(argument, given + argument->slot);
        MH_TRY(mh_device_allocate(device, argument->slot, range.end - range.begin));
        if (range.begin == range.end) continue;
        device->slots[argument->slot] += given[argument->slot] - range.begin;
        if (argument->role == mh_output) continue;
        MH_TRY(mh_cl.EnqueueWriteBuffer(mh_cl.queue, device->memories[argument->slot].handle, 1, mh_slack,
                                        (size_t)(range.end - range.begin), MH_AT(u8, range.begin), 0, 0, 0));
    }
    MH_TRY(steps(device));
    MH_EACH_BUFFER(pipeline, argument) {
        if (argument->role == mh_input) continue;
        MH_TRY(mh_map(device, &device->slots[argument->slot]));
        mh_copy(argument, given + argument->slot, device->slots + argument->slot, given + argument->slot);
    }
    return 0;
}

static int mh_run_on_device(mh_device* device, const mh_pipeline* pipeline, const i64* given, const char* source,
                            void** program, int (*steps)(mh_device*)) {
    while (__atomic_test_and_set(&mh_cl.is_locked, __ATOMIC_ACQUIRE)) continue;
    int code = mh_build(source, program);
    device->program = *program;
    __atomic_clear(&mh_cl.is_locked, __ATOMIC_RELEASE);
    if (code == 0) {
        __builtin_memcpy(device->slots, given, sizeof(i64) * (size_t)pipeline->slot_count);
        code = mh_copy_and_run(device, pipeline, given, steps);
        mh_unmap(device);
        for (int slot = 0; slot < device->slot_count; ++slot) mh_device_free(device, slot);
        mh_cl.Finish(mh_cl.queue);
    }
    mh_message* message = (mh_message*)(uintptr_t)given[1];
    if (code >= 0 || message->length > 0) return code;
    return mh_fail(message, halide_error_code_device_run_failed,
                   "OpenCL gave the error #. Check that a driver is installed, or generate the code for a CPU.", "",
                   code, 0, 0, 0, 0);
}
