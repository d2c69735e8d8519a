#if !defined(MH_HALIDE_TYPES) && !defined(HALIDE_HALIDERUNTIME_H)
#define MH_HALIDE_TYPES
typedef enum halide_type_code_t {
    halide_type_int,
    halide_type_uint,
    halide_type_float,
    halide_type_handle,
    halide_type_bfloat
} halide_type_code_t;
typedef struct halide_type_t {
    uint8_t code, bits;
    uint16_t lanes;
} halide_type_t;
/* The stride counts elements. */
typedef struct halide_dimension_t {
    int32_t min, extent, stride;
    uint32_t flags;
} halide_dimension_t;
/* `host` points at the element at the mins. Whatever is not used is 0. */
typedef struct halide_buffer_t {
    uint64_t device;
    const struct halide_device_interface_t* device_interface;
    uint8_t* host;
    uint64_t flags;
    halide_type_t type;
    int32_t dimensions;
    halide_dimension_t* dim;
    void* padding;
} halide_buffer_t;
enum halide_error_code_t { halide_error_code_success = 0, halide_error_code_generic_error = -1 };
#endif

#if !defined(MH_HALIDE_HOOKS) && !defined(HALIDE_HALIDERUNTIME_H)
#define MH_HALIDE_HOOKS
enum {
    halide_error_code_explicit_bounds_too_small = -2,
    halide_error_code_bad_type = -3,
    halide_error_code_access_out_of_bounds = -4,
    halide_error_code_buffer_allocation_too_large = -5,
    halide_error_code_buffer_extents_too_large = -6,
    halide_error_code_constraints_make_required_region_smaller = -7,
    halide_error_code_constraint_violated = -8,
    halide_error_code_param_too_small = -9,
    halide_error_code_param_too_large = -10,
    halide_error_code_out_of_memory = -11,
    halide_error_code_buffer_argument_is_null = -12,
    halide_error_code_device_run_failed = -23,
    halide_error_code_unaligned_host_ptr = -24,
    halide_error_code_requirement_failed = -27,
    halide_error_code_buffer_extents_negative = -28,
    halide_error_code_specialize_fail = -31,
    halide_error_code_host_is_null = -34,
    halide_error_code_bad_dimensions = -43,
    halide_error_code_device_dirty_with_no_device_support = -44
};
#ifdef __cplusplus
extern "C" {
#endif
typedef void (*halide_error_handler_t)(void* context, const char* message);
typedef int (*halide_task_t)(void* context, int index, uint8_t* closure);
typedef int (*halide_do_par_for_t)(void* context, halide_task_t task, int min, int count, uint8_t* closure);
/* Each gives what was set before. Call them while no pipeline runs. */
halide_error_handler_t halide_set_error_handler(halide_error_handler_t handler);
halide_do_par_for_t halide_set_custom_do_par_for(halide_do_par_for_t hook);
int halide_set_num_threads(int count);
/* These are weak, so a program may define its own. Without a C library, it must define the first four. */
void halide_error(void* context, const char* message);
void halide_print(void* context, const char* text);
void* halide_malloc(void* context, size_t bytes);
void halide_free(void* context, void* block);
int halide_do_par_for(void* context, halide_task_t task, int min, int count, uint8_t* closure);
int halide_get_num_threads(void);
#ifdef __cplusplus
}
#endif
#endif
