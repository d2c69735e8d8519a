/* The code for one layout. `known` has pairs of a slot and the value that it assumes, and ends with 0. */
typedef struct {
    const i64* known;
    bool (*fits)(const i64* slots);
    /* In the form of slots, with 1 for an address. It gives an error code. */
    int (*regions)(const i64* slots, i64* needed, mh_message* message);
    int (*run)(mh_task* task, const i64* slots);
} mh_variant;

typedef struct {
    const mh_argument* arguments;
    /* Those after the first `passed` are compiled in. */
    int count, passed, slot_count;
    /* The slots that no argument gives, in the form of `known`. */
    const i64* presets;
    int (*requirements)(const i64* slots, mh_message* message);
    /* Writes the slots that are constrained. */
    void (*shapes)(const i64* slots, i64* wanted);
    /* The last takes any layout and size. */
    const mh_variant* variants;
    int variant_count;
} mh_pipeline;

typedef struct {
    const mh_pipeline* pipeline;
    void* const* passed;
    /* The caller's slots, those that are run with, and room for more. */
    i64 *given, *slots, *spare;
    mh_task task;
    mh_message message;
} mh_call;

#define MH_TRY(work)                      \
    do {                                  \
        const int failure = (work);       \
        if (failure != 0) return failure; \
    } while (0)
#define MH_EACH_BUFFER(pipeline, each)                                                                              \
    for (const mh_argument* each = (pipeline)->arguments; each < (pipeline)->arguments + (pipeline)->count; ++each) \
        if (each->role != mh_scalar && each->slot != 0)
#define MH_REFUSE_WITH(name, form, a, b, c, d, e, ...) \
    return mh_fail(&call->message, halide_error_code_##name, form, argument->label, a, b, c, d, e)
#define MH_REFUSE(...) MH_REFUSE_WITH(__VA_ARGS__, 0, 0, 0, 0, 0, 0)

static int mh_place_of(const mh_argument* argument, int d) { return argument->is_image ? (d + 1) % 3 : d; }

static halide_buffer_t* mh_query_of(const mh_call* call, const mh_argument* argument) {
    const ptrdiff_t place = argument - call->pipeline->arguments;
    halide_buffer_t* buffer = place < call->pipeline->passed ? (halide_buffer_t*)call->passed[place] : 0;
    return buffer && !buffer->host && buffer->device == 0 ? buffer : 0;
}

static void mh_copy_slots(const mh_call* call, const i64* from, i64* to) {
    __builtin_memcpy(to, from, sizeof(i64) * (size_t)call->pipeline->slot_count);
}

static int mh_bind_buffer(mh_call* call, const mh_argument* argument, const halide_buffer_t* buffer) {
    if (!buffer) MH_REFUSE(buffer_argument_is_null, "the buffer for '@' is null. Pass a real one.");
    if (buffer->type.code != argument->code || buffer->type.bits != argument->bits || buffer->type.lanes != 1) {
        mh_fail(&call->message, 0, "'@' must have the type ", argument->label, 0, 0, 0, 0, 0);
        return mh_fail(&call->message, halide_error_code_bad_type, "@, but has the code #, # bits and # lane(s).",
                       argument->type, buffer->type.code, buffer->type.bits, buffer->type.lanes, 0, 0);
    }
    if (buffer->dimensions != argument->dimensions && !(argument->is_image && buffer->dimensions == 2))
        MH_REFUSE(bad_dimensions, "'@' must have # dimensions, but has #.", argument->dimensions, buffer->dimensions);
    if (buffer->dimensions > 0 && !buffer->dim) MH_REFUSE(buffer_argument_is_null, "the `dim` of '@' is null.");
    if ((buffer->flags & 2) != 0)
        MH_REFUSE(device_dirty_with_no_device_support, "'@' was last written on a device. Copy it to the host first.");
    if (argument->slot == 0) return 0;
    i64* own = call->given + argument->slot;
    own[0] = MH_ADDRESS(buffer->host);
    for (int d = 0; d < argument->dimensions; ++d) {
        const halide_dimension_t single = {0, 1, 1, 0}, dim = d < buffer->dimensions ? buffer->dim[d] : single;
        const int place = mh_place_of(argument, d);
        const i64 first = argument->is_image ? 0 : dim.min, reach = (i64)dim.stride * ((i64)dim.extent - 1);
        if (dim.extent < 0) MH_REFUSE(buffer_extents_negative, "dimension # of '@' has the extent #.", d, dim.extent);
        if (dim.extent > mh_most_coordinate || first < -mh_most_coordinate ||
            first + dim.extent > mh_most_coordinate + 1) {
            MH_REFUSE(buffer_extents_too_large,
                      "dimension # of '@' has min # and extent #, but the limit of coordinates is #.", d, first,
                      dim.extent, mh_most_coordinate);
        }
        if (MH_SIZE(reach) > min((i64)1 << 52, (i64)PTRDIFF_MAX / argument->bytes)) {
            MH_REFUSE(buffer_allocation_too_large,
                      "dimension # of '@' has the stride #, which reaches past any memory.", d, dim.stride);
        }
        MH_MIN(own, place) = first;
        MH_EXTENT(own, place) = dim.extent;
        MH_STRIDE(own, place) = argument->is_image && d == 2 && dim.extent == 1 ? 1 : dim.stride;
    }
    if (!argument->is_image || argument->role != mh_input) return 0;
    const mh_range range = mh_range_of(argument, own);
    if (!buffer->host || range.begin == range.end) MH_REFUSE(host_is_null, "'@' is an empty image.");
    /* Its width and its height follow. */
    MH_MIN(own, 3) = MH_EXTENT(own, 1);
    MH_EXTENT(own, 3) = MH_EXTENT(own, 2);
    return 0;
}

static int mh_bind(mh_call* call) {
    const mh_pipeline* pipeline = call->pipeline;
    for (const i64* preset = pipeline->presets; *preset != 0; preset += 2) call->given[preset[0]] = preset[1];
    for (int i = 0; i < pipeline->count; ++i) {
        const mh_argument* argument = &pipeline->arguments[i];
        if (i >= pipeline->passed) {
            call->given[argument->slot] = MH_ADDRESS(argument->data);
        } else if (argument->role != mh_scalar) {
            MH_TRY(mh_bind_buffer(call, argument, (const halide_buffer_t*)call->passed[i]));
        } else if (argument->slot != 0) {
            const u64 sign = argument->code == halide_type_int ? (u64)1 << (argument->bits - 1) : 0;
            u64 word = 0;
            __builtin_memcpy(&word, call->passed[i],
                             argument->code == halide_type_handle ? sizeof(void*) : (size_t)argument->bytes);
            call->given[argument->slot] = (i64)((word ^ sign) - sign);
        }
    }
    const int threads = halide_get_num_threads();
    call->given[0] = max(min(threads, 1024), 1);
    return 0;
}

/* Strides come second, because they are often written in terms of extents. */
static void mh_lay_out(mh_call* call, const mh_argument* argument) {
    i64* own = call->given + argument->slot;
    const size_t bytes = sizeof(i64) * 3 * (size_t)argument->dimensions;
    if (argument->tuple != 0) __builtin_memcpy(own + 1, call->given + argument->tuple + 1, bytes);
    for (int round = 0; round < 2; ++round) {
        mh_copy_slots(call, call->given, call->slots);
        for (int d = 0; d < argument->dimensions; ++d) MH_STRIDE(call->slots + argument->slot, d) = 0;
        call->pipeline->shapes(call->given, call->slots);
        __builtin_memcpy(own + 1, call->slots + argument->slot + 1, bytes);
        mh_fill_strides(argument->dimensions, own);
    }
}

/* Gives each buffer without memory the shape that a run would need. That may depend on the shapes of all. */
static int mh_answer_queries(mh_call* call) {
    const mh_pipeline* pipeline = call->pipeline;
    MH_EACH_BUFFER(pipeline, argument) {
        if (!mh_query_of(call, argument)) continue;
        i64* own = call->given + argument->slot;
        for (int d = 0; d < argument->dimensions; ++d) MH_EXTENT(own, d) = max(MH_EXTENT(own, d), 1);
        mh_lay_out(call, argument);
    }
    for (int round = 0; round < 16; ++round) {
        MH_TRY(pipeline->variants[pipeline->variant_count - 1].regions(call->given, call->spare, &call->message));
        MH_EACH_BUFFER(pipeline, argument) {
            const i64* needed = call->spare + argument->slot;
            if (!mh_query_of(call, argument) || needed[0] == 0 || argument->is_image) continue;
            __builtin_memcpy(call->given + argument->slot + 1, needed + 1,
                             sizeof(i64) * 3 * (size_t)argument->dimensions);
            mh_lay_out(call, argument);
        }
    }
    MH_EACH_BUFFER(pipeline, argument) {
        halide_buffer_t* buffer = mh_query_of(call, argument);
        const i64* own = call->given + argument->slot;
        for (int d = 0; buffer && d < buffer->dimensions; ++d) {
            const int place = mh_place_of(argument, d);
            if (MH_STRIDE(own, place) > INT32_MAX)
                MH_REFUSE(buffer_allocation_too_large, "'@' would need a stride of 2^31 or more. Ask for less of it.");
            buffer->dim[d].min = (i32)MH_MIN(own, place);
            buffer->dim[d].extent = (i32)MH_EXTENT(own, place);
            buffer->dim[d].stride = (i32)MH_STRIDE(own, place);
        }
    }
    return 0;
}

static int mh_check_buffer(mh_call* call, const mh_argument* argument) {
    static const char* const forms[] = {"the min of dimension # of '@' must be #, but is #.",
                                        "the extent of dimension # of '@' must be #, but is #.",
                                        "the stride of dimension # of '@' must be #, but is #."};
    const i64* own = call->given + argument->slot;
    for (int i = 0; i < 3 * argument->dimensions; ++i) {
        const int field = 1 + 3 * mh_place_of(argument, i / 3) + i % 3;
        const i64 wanted = argument->tuple != 0 && i % 3 != 2 ? call->given[argument->tuple + field]
                                                              : call->spare[argument->slot + field];
        if (own[field] != wanted) MH_REFUSE(constraint_violated, forms[i % 3], i / 3, wanted, own[field]);
    }
    if (own[0] % argument->alignment != 0)
        MH_REFUSE(unaligned_host_ptr, "the address of '@' must be a multiple of # bytes.", argument->alignment);
    const mh_range range = mh_range_of(argument, own);
    if (range.begin == range.end) return 0;
    if (own[0] == 0) MH_REFUSE(host_is_null, "the buffer '@' has a null address. Give it memory first.");
    if (argument->role == mh_input) return 0;
    if (!mh_has_distinct_elements(argument->dimensions, own))
        MH_REFUSE(generic_error, "the strides of the output '@' may put several elements in the same memory.");
    MH_EACH_BUFFER(call->pipeline, other) {
        if (other < argument && other->role != mh_input && mh_may_overlap(argument, other, call->given))
            MH_REFUSE(generic_error, "the output '@' overlaps another in memory. Give each its own buffer.");
    }
    return 0;
}

static const mh_variant* mh_variant_for(const mh_call* call, bool is_wide) {
    const mh_pipeline* pipeline = call->pipeline;
    MH_EACH_BUFFER(pipeline, argument) {
        const mh_range range = mh_range_of(argument, call->slots + argument->slot);
        is_wide |= range.end - range.begin > INT32_MAX - (1 << 20);
    }
    for (int i = is_wide ? pipeline->variant_count - 1 : 0; i < pipeline->variant_count; ++i) {
        const i64* known = pipeline->variants[i].known;
        while (*known != 0 && call->slots[known[0]] == known[1]) known += 2;
        if (*known == 0) return &pipeline->variants[i];
    }
    return 0;
}

/* Enlarges an output of which more is computed than it holds, and refuses an input that is too small. */
static int mh_make_fit(mh_call* call, const mh_argument* argument) {
    i64* own = call->slots + argument->slot;
    const i64* needed = call->spare + argument->slot;
    int d = -1;
    for (int each = argument->dimensions - 1; needed[0] != 0 && each >= 0; --each) {
        if (MH_EXTENT(needed, each) <= 0) return 0;
        if (MH_MIN(needed, each) < MH_MIN(own, each) ||
            MH_MIN(needed, each) + MH_EXTENT(needed, each) > MH_MIN(own, each) + MH_EXTENT(own, each))
            d = each;
    }
    if (d < 0) return 0;
    if (argument->role != mh_input) return mh_enlarge(&call->task, argument, own, needed) ? 0 : mh_out_of_memory;
    MH_REFUSE(access_out_of_bounds,
              "'@' is read from # to # in dimension #, but holds only # to #. Pass a larger buffer.", MH_MIN(needed, d),
              MH_MIN(needed, d) + MH_EXTENT(needed, d) - 1, d, MH_MIN(own, d), MH_MIN(own, d) + MH_EXTENT(own, d) - 1);
}

static int mh_fit_and_run(mh_call* call, bool is_wide) {
    /* An enlarged output can need more of the outputs that it reads, but no chain is longer than their number. */
    for (int round = 0; round <= call->pipeline->count; ++round) {
        const mh_variant* variant = mh_variant_for(call, is_wide);
        if (!variant) break;
        if (variant->fits(call->slots)) return variant->run(&call->task, call->slots);
        MH_TRY(variant->regions(call->slots, call->spare, &call->message));
        MH_EACH_BUFFER(call->pipeline, argument) MH_TRY(mh_make_fit(call, argument));
    }
    mh_say(&call->message,
           "more of an output is computed than its buffer holds, and its constraints allow no larger one.");
    return halide_error_code_constraints_make_required_region_smaller;
}

/* An input that an output overlaps is read from a copy, and an empty output among others gets scratch memory. */
static bool mh_protect(mh_call* call, const mh_argument* argument) {
    const i64* given = call->given + argument->slot;
    i64* own = call->slots + argument->slot;
    const mh_range range = mh_range_of(argument, given);
    if (argument->role != mh_input) return range.begin != range.end || mh_enlarge(&call->task, argument, own, given);
    MH_EACH_BUFFER(call->pipeline, other) {
        if (other->role == mh_input || !mh_may_overlap(argument, other, call->given)) continue;
        const i64 copy = mh_allocate(&call->task, range.end - range.begin);
        if (copy == 0) return false;
        own[0] += copy - range.begin;
        mh_copy(argument, given, given, own);
        break;
    }
    return true;
}

static int mh_check_and_run(mh_call* call) {
    const mh_pipeline* pipeline = call->pipeline;
    MH_TRY(mh_bind(call));
    bool has_work = false;
    MH_EACH_BUFFER(pipeline, argument) {
        if (mh_query_of(call, argument)) return mh_answer_queries(call);
        const mh_range range = mh_range_of(argument, call->given + argument->slot);
        has_work |= argument->role != mh_input && range.begin != range.end;
    }
    MH_TRY(pipeline->requirements(call->given, &call->message));
    mh_copy_slots(call, call->given, call->spare);
    pipeline->shapes(call->given, call->spare);
    MH_EACH_BUFFER(pipeline, argument) MH_TRY(mh_check_buffer(call, argument));
    if (!has_work) return 0;
    mh_copy_slots(call, call->given, call->slots);
    MH_EACH_BUFFER(pipeline, argument) MH_TRY(mh_protect(call, argument) ? 0 : mh_out_of_memory);
    const int status = mh_fit_and_run(call, false);
    /* A second attempt would update an output twice. */
    MH_EACH_BUFFER(pipeline, argument) {
        if (status == mh_needs_wide_offsets && argument->role == mh_updated) return mh_out_of_memory;
    }
    MH_TRY(status == mh_needs_wide_offsets ? mh_fit_and_run(call, true) : status);
    MH_EACH_BUFFER(pipeline, argument) {
        const i64 *given = call->given + argument->slot, *own = call->slots + argument->slot;
        if (argument->role == mh_input) continue;
        if (own[0] != given[0]) mh_copy(argument, given, own, given);
        ((halide_buffer_t*)call->passed[argument - pipeline->arguments])->flags |= 1;
    }
    return 0;
}

/* `room` is zeroed, and holds three sets of slots. */
static int mh_enter(const mh_pipeline* pipeline, void* context, void* const* passed, i64* room) {
    mh_call call = {pipeline,     passed,  room, room + pipeline->slot_count, room + 2 * pipeline->slot_count,
                    {context, 0}, {{0}, 0}};
    room[1] = MH_ADDRESS(&call.message);
    int status = mh_check_and_run(&call);
    mh_release(&call.task, true);
    if (status == mh_out_of_memory) {
        mh_say(&call.message, "out of memory for an intermediate result. Use smaller images, or compute it in tiles.");
        status = halide_error_code_out_of_memory;
    }
    if (status != 0) (mh_error_handler ? mh_error_handler : halide_error)(context, call.message.text);
    return status;
}
