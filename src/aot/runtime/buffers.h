/* A call's arguments are 64-bit slots. A buffer has its address, and then a min, an extent and a stride for each
   dimension. */
#define MH_MIN(buffer, d) (buffer)[1 + 3 * (d)]
#define MH_EXTENT(buffer, d) (buffer)[2 + 3 * (d)]
#define MH_STRIDE(buffer, d) (buffer)[3 + 3 * (d)]
#define MH_SIZE(value) ((value) < 0 ? -(value) : (value))
enum { mh_most_dimensions = 16, mh_most_coordinate = (1 << 30) - 1 };

typedef enum { mh_scalar, mh_input, mh_output, mh_updated } mh_role;
typedef struct {
    const char *label, *type;
    mh_role role;
    int code, bits, bytes, dimensions;
    /* Its first slot, or 0 if it is not used; and for a value of a Tuple, that of the first value. */
    int slot, tuple;
    int alignment;
    /* A Kernel's image is passed as (x, y, channel), and its slots are for (channel, x, y). */
    bool is_image;
    /* The elements of a buffer that is compiled in. */
    const void* data;
} mh_argument;

typedef struct {
    i64 begin, end;
} mh_range;

/* From its lowest byte to just past its highest; empty if it has no elements. */
static mh_range mh_range_of(const mh_argument* argument, const i64* buffer) {
    mh_range range = {buffer[0], buffer[0] + argument->bytes};
    for (int d = 0; d < argument->dimensions; ++d) {
        const mh_range none = {0, 0};
        if (MH_EXTENT(buffer, d) == 0) return none;
        const i64 reach = MH_STRIDE(buffer, d) * (MH_EXTENT(buffer, d) - 1) * argument->bytes;
        *(reach < 0 ? &range.begin : &range.end) += reach;
    }
    return range;
}

static void mh_order_by_stride(int dimensions, const i64* buffer, int* order) {
    for (int d = 0; d < dimensions; ++d) {
        int place = d;
        for (; place > 0 && MH_SIZE(MH_STRIDE(buffer, order[place - 1])) > MH_SIZE(MH_STRIDE(buffer, d)); --place)
            order[place] = order[place - 1];
        order[place] = d;
    }
}

static bool mh_has_distinct_elements(int dimensions, const i64* buffer) {
    int order[mh_most_dimensions];
    mh_order_by_stride(dimensions, buffer, order);
    i64 reach = 0;
    for (int i = 0; i < dimensions; ++i) {
        const i64 steps = MH_EXTENT(buffer, order[i]) - 1, stride = MH_SIZE(MH_STRIDE(buffer, order[i]));
        if (steps > 0 && stride <= reach) return false;
        reach += steps * stride;
    }
    return true;
}

/* Steps of so many bytes, each taken at most so many times, from the longest down. */
typedef struct {
    i64 step[2 * mh_most_dimensions + 2], count[2 * mh_most_dimensions + 2], reach;
    int size, budget;
} mh_steps;

static void mh_add_steps(mh_steps* steps, const mh_argument* argument, const i64* buffer) {
    for (int d = -1; d < argument->dimensions; ++d) {
        const i64 step = d < 0 ? 1 : MH_SIZE(MH_STRIDE(buffer, d)) * argument->bytes;
        const i64 count = (d < 0 ? argument->bytes : MH_EXTENT(buffer, d)) - 1;
        if (step == 0 || count == 0) continue;
        int place = 0;
        while (place < steps->size && steps->step[place] > step) ++place;
        if (place == steps->size || steps->step[place] != step) {
            for (int i = steps->size++; i > place; --i) {
                steps->step[i] = steps->step[i - 1];
                steps->count[i] = steps->count[i - 1];
            }
            steps->step[place] = step;
            steps->count[place] = 0;
        }
        steps->count[place] += count;
        steps->reach += step * count;
    }
}

static bool mh_may_sum_to(mh_steps* steps, int first, i64 reach, i64 total) {
    if (total < 0 || total > reach) return false;
    if (first == steps->size) return true;
    const i64 step = steps->step[first], rest = reach - step * steps->count[first];
    for (i64 taken = min(steps->count[first], total / step); taken >= 0 && total - taken * step <= rest; --taken) {
        if (--steps->budget < 0 || mh_may_sum_to(steps, first + 1, rest, total - taken * step)) return true;
    }
    return false;
}

/* A shared byte is some steps up from the lowest of one buffer, and some steps down from the highest of the other. */
static bool mh_may_overlap(const mh_argument* a, const mh_argument* b, const i64* slots) {
    const mh_range first = mh_range_of(a, slots + a->slot), second = mh_range_of(b, slots + b->slot);
    if (max(first.begin, second.begin) >= min(first.end, second.end)) return false;
    mh_steps steps = {{0}, {0}, 0, 0, 4096};
    mh_add_steps(&steps, a, slots + a->slot);
    mh_add_steps(&steps, b, slots + b->slot);
    return mh_may_sum_to(&steps, 0, steps.reach, second.end - 1 - first.begin);
}

/* Copies the elements at the coordinates of `part`. */
static void mh_copy(const mh_argument* argument, const i64* part, const i64* from, const i64* to) {
    int order[mh_most_dimensions], first = 0;
    i64 at[mh_most_dimensions] = {0}, run = 1;
    mh_order_by_stride(argument->dimensions, to, order);
    for (int d = 0; d < argument->dimensions; ++d) {
        if (MH_EXTENT(part, d) == 0) return;
    }
    while (first < argument->dimensions && MH_STRIDE(from, order[first]) == run && MH_STRIDE(to, order[first]) == run)
        run *= MH_EXTENT(part, order[first++]);
    for (int i = 0; i >= 0;) {
        i64 source = 0, target = 0;
        for (int d = 0; d < argument->dimensions; ++d) {
            source += (MH_MIN(part, d) + at[d] - MH_MIN(from, d)) * MH_STRIDE(from, d);
            target += (MH_MIN(part, d) + at[d] - MH_MIN(to, d)) * MH_STRIDE(to, d);
        }
        __builtin_memcpy(MH_AT(u8, to[0] + target * argument->bytes), MH_AT(u8, from[0] + source * argument->bytes),
                         (size_t)(run * argument->bytes));
        for (i = first; i < argument->dimensions && ++at[order[i]] == MH_EXTENT(part, order[i]); ++i) at[order[i]] = 0;
        if (i == argument->dimensions) i = -1;
    }
}

/* Points a buffer at dense scratch memory that holds what it did and `needed`, in the same order. */
static bool mh_enlarge(mh_task* task, const mh_argument* argument, i64* buffer, const i64* needed) {
    int order[mh_most_dimensions];
    i64 before[1 + 3 * mh_most_dimensions], elements = 1;
    __builtin_memcpy(before, buffer, sizeof(i64) * (size_t)(1 + 3 * argument->dimensions));
    mh_order_by_stride(argument->dimensions, buffer, order);
    for (int i = 0; i < argument->dimensions; ++i) {
        const int d = order[i];
        const i64 end = max(MH_MIN(before, d) + MH_EXTENT(before, d), MH_MIN(needed, d) + MH_EXTENT(needed, d));
        MH_MIN(buffer, d) = min(MH_MIN(before, d), MH_MIN(needed, d));
        MH_EXTENT(buffer, d) = max(end - MH_MIN(buffer, d), 1);
        MH_STRIDE(buffer, d) = elements;
        if (MH_EXTENT(buffer, d) > ((i64)1 << 52) / elements) return false;
        elements *= MH_EXTENT(buffer, d);
    }
    buffer[0] = mh_allocate(task, elements * argument->bytes);
    if (buffer[0] != 0 && argument->role == mh_updated) mh_copy(argument, before, before, buffer);
    return buffer[0] != 0;
}

/* Gives each dimension whose stride is 0 one that steps over all those that have theirs. */
static void mh_fill_strides(int dimensions, i64* buffer) {
    bool has_unit = false;
    for (int d = 0; d < dimensions; ++d) has_unit |= MH_STRIDE(buffer, d) == 1;
    for (int d = 0; d < dimensions; ++d) {
        if (MH_STRIDE(buffer, d) != 0) continue;
        i64 step = 1;
        for (int other = 0; other < dimensions && (d > 0 || has_unit); ++other)
            step = max(step, MH_SIZE(MH_STRIDE(buffer, other)) * max(MH_EXTENT(buffer, other), 1));
        MH_STRIDE(buffer, d) = min(step, (i64)1 << 31);
    }
}
