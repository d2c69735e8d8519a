#ifdef __cplusplus
extern "C" {
#endif
/* Weak, so that all the generated files of a program share one of each. */
#define MH_WEAK __attribute__((weak))
MH_WEAK halide_error_handler_t mh_error_handler = 0;
MH_WEAK halide_do_par_for_t mh_thread_hook = 0;
MH_WEAK int mh_thread_count = 0;

MH_WEAK halide_error_handler_t halide_set_error_handler(halide_error_handler_t handler) {
    return __atomic_exchange_n(&mh_error_handler, handler, __ATOMIC_RELAXED);
}

MH_WEAK halide_do_par_for_t halide_set_custom_do_par_for(halide_do_par_for_t hook) {
    return __atomic_exchange_n(&mh_thread_hook, hook, __ATOMIC_RELAXED);
}

MH_WEAK int halide_set_num_threads(int count) { return __atomic_exchange_n(&mh_thread_count, count, __ATOMIC_RELAXED); }

MH_WEAK int halide_get_num_threads(void) {
    if (mh_thread_count > 0) return mh_thread_count;
#ifdef MH_PTHREADS
    return (int)sysconf(_SC_NPROCESSORS_ONLN);
#else
    return mh_thread_hook ? 8 : 1;
#endif
}

#if __STDC_HOSTED__
MH_WEAK void* halide_malloc(void* context, size_t bytes) { return malloc(bytes); }
MH_WEAK void halide_free(void* context, void* block) { free(block); }
MH_WEAK void halide_error(void* context, const char* message) { fprintf(stderr, "Error: %s\n", message); }
MH_WEAK void halide_print(void* context, const char* text) { fputs(text, stderr); }
#endif

typedef struct {
    void* context;
    halide_task_t task;
    uint8_t* closure;
    int next, end, status;
} mh_job;

static void* mh_work(void* shared) {
    mh_job* job = (mh_job*)shared;
    for (int index; (index = __atomic_fetch_add(&job->next, 1, __ATOMIC_RELAXED)) < job->end;) {
        const int status = job->task(job->context, index, job->closure);
        if (status != 0) __atomic_store_n(&job->status, status, __ATOMIC_RELAXED);
    }
    return 0;
}

MH_WEAK int halide_do_par_for(void* context, halide_task_t task, int first, int count, uint8_t* closure) {
    if (mh_thread_hook) return mh_thread_hook(context, task, first, count, closure);
    mh_job job = {context, task, closure, first, first + count, 0};
#ifdef MH_PTHREADS
    /* Nested loops and other calls share one allowance of threads. */
    static int running;
    pthread_t threads[255];
    const int most = halide_get_num_threads() - 1;
    int started = 0;
    while (started < min(count - 1, 255)) {
        if (__atomic_fetch_add(&running, 1, __ATOMIC_RELAXED) >= most ||
            pthread_create(&threads[started], 0, mh_work, &job) != 0) {
            __atomic_fetch_sub(&running, 1, __ATOMIC_RELAXED);
            break;
        }
        ++started;
    }
    mh_work(&job);
    for (int i = 0; i < started; ++i) pthread_join(threads[i], 0);
    __atomic_fetch_sub(&running, started, __ATOMIC_RELAXED);
#else
    mh_work(&job);
#endif
    return job.status;
}
#ifdef __cplusplus
}
#endif

/* What a pipeline's code gives, beside 0 and Halide's error codes. */
enum { mh_out_of_memory = 1, mh_needs_wide_offsets = 2 };
/* Vector loops may read this far outside a block of scratch memory. */
enum { mh_slack = 256, mh_alignment = 128 };

typedef struct mh_block {
    struct mh_block* next;
    void* memory;
    i64 bytes;
    bool is_free;
} mh_block;

/* One thread's share of a call. It owns its blocks, and keeps those that are freed for the next tile. */
typedef struct {
    void* context;
    mh_block* blocks;
} mh_task;

static void mh_release(mh_task* task, bool all) {
    for (mh_block** place = &task->blocks; *place;) {
        mh_block* block = *place;
        if (all || block->is_free) {
            *place = block->next;
            halide_free(task->context, block->memory);
        } else {
            place = &block->next;
        }
    }
}

/* The address, or 0. */
static i64 mh_allocate(mh_task* task, i64 bytes) {
    if (bytes < 0 || bytes > (i64)(PTRDIFF_MAX - 4096)) return 0;
    mh_block* block = task->blocks;
    while (block && !(block->is_free && block->bytes >= bytes && block->bytes / 2 <= bytes)) block = block->next;
    if (!block) {
        mh_release(task, false);
        void* memory = halide_malloc(task->context, (size_t)bytes + 2 * (mh_slack + mh_alignment));
        if (!memory) return 0;
        block = (mh_block*)(((uintptr_t)memory + mh_alignment - 1) / mh_alignment * mh_alignment);
        block->next = task->blocks;
        block->memory = memory;
        block->bytes = bytes;
        task->blocks = block;
    }
    block->is_free = false;
    return MH_ADDRESS(block) + mh_alignment + mh_slack;
}

static void mh_free(i64 address) {
    if (address != 0) ((mh_block*)(uintptr_t)(address - mh_alignment - mh_slack))->is_free = true;
}

typedef int (*mh_body)(mh_task* task, const i64* slots, const i64* captured, i64 index);
typedef struct {
    mh_body body;
    const i64 *slots, *captured;
    i64 first;
} mh_closure;

static int mh_run_iteration(void* context, int index, uint8_t* shared) {
    const mh_closure* closure = (const mh_closure*)(void*)shared;
    mh_task task = {context, 0};
    const int status = closure->body(&task, closure->slots, closure->captured, closure->first + index);
    mh_release(&task, true);
    return status;
}

static int mh_parallel_for(mh_task* task, mh_body body, const i64* slots, const i64* captured, i64 begin, i64 end) {
    if (end - begin == 1) return body(task, slots, captured, begin);
    mh_closure closure = {body, slots, captured, begin};
    int status = 0;
    for (; closure.first < end && status == 0; closure.first += 1 << 30) {
        const int count = (int)min(end - closure.first, 1 << 30);
        status = halide_do_par_for(task->context, mh_run_iteration, 0, count, (uint8_t*)&closure);
    }
    return status;
}

/* An error's text. */
typedef struct {
    char text[512];
    int length;
} mh_message;

static void mh_say(mh_message* message, const char* text) {
    while (*text && message->length < (int)sizeof message->text - 1) message->text[message->length++] = *text++;
    message->text[message->length] = 0;
}

static void mh_say_unsigned(mh_message* message, u64 number) {
    const char digit[] = {(char)('0' + number % 10), 0};
    if (number >= 10) mh_say_unsigned(message, number / 10);
    mh_say(message, digit);
}

static void mh_say_signed(mh_message* message, i64 number) {
    mh_say(message, number < 0 ? "-" : "");
    mh_say_unsigned(message, number < 0 ? 0 - (u64)number : (u64)number);
}

static void mh_say_real(mh_message* message, f64 number, char style) {
#if __STDC_HOSTED__
    char digits[64];
    snprintf(digits, sizeof digits, style == 'e' ? "%e" : style == 'f' ? "%f" : "%g", number);
    mh_say(message, digits);
#else
    mh_say(message, "the float with the bits ");
    mh_say_unsigned(message, as_ulong(number));
#endif
}

static f32 mh_from_bfloat(u32 bits) { return as_float(bits << 16); }

static f32 mh_from_half(u32 bits) {
    const u32 moved = (bits & 0x8000) << 16 | (bits & 0x7FFF) << 13;
    return (bits & 0x7C00) == 0x7C00 ? as_float(moved | 0x7F800000) : as_float(moved) * as_float((127u + 112) << 23);
}

/* Ends a call from any of its threads. The first to get here leaves its message at the address in slot 1. */
static int mh_stop(const i64* slots, const mh_message* own) {
    mh_message* shared = (mh_message*)(uintptr_t)slots[1];
    if (__atomic_exchange_n(&shared->length, 1, __ATOMIC_RELAXED) == 0)
        __builtin_memcpy(shared->text, own->text, sizeof own->text);
    return halide_error_code_requirement_failed;
}

/* In `form`, @ stands for the name, and each # for the next number. It gives the code. */
static int mh_fail(mh_message* message, int code, const char* form, const char* name, i64 a, i64 b, i64 c, i64 d,
                   i64 e) {
    const i64 numbers[] = {a, b, c, d, e};
    for (int next = 0; *form; ++form) {
        const char letter[] = {*form, 0};
        *form == '#' ? mh_say_signed(message, numbers[next++]) : mh_say(message, *form == '@' ? name : letter);
    }
    return code;
}
