// HalideExtern_N(result, name, parameters...) defines `Expr name(Expr...)`, which calls the C function of that name.
#pragma once

#include "minihalide/extern_call.hpp"

#ifndef HALIDE_EXPORT_SYMBOL
#define HALIDE_EXPORT_SYMBOL MH_API
#endif

#define MH_EXTERN_QUOTE(text) #text
#define MH_EXTERN_SYMBOL(prefix, name) MH_EXTERN_QUOTE(prefix) #name
#define MH_EXTERN_LIST(...) __VA_ARGS__

// The linker finds the function by its label, so it need not be declared before, nor with these very types.
#define MH_EXTERN(purity, result, name, types, parameters, arguments)                                                \
    extern "C" result mh_extern_##name types __asm__(MH_EXTERN_SYMBOL(__USER_LABEL_PREFIX__, name));                 \
    ::mh::Expr name(MH_EXTERN_LIST parameters, ::mh::SourceLocation where = ::mh::SourceLocation::here()) {          \
        return ::mh::call_extern(#name, &mh_extern_##name, {MH_EXTERN_LIST arguments}, ::mh::Purity::purity, where); \
    }

#define MH_EXTERN_1(purity, result, name, ...) \
    MH_EXTERN(purity, result, name, (__VA_ARGS__), (const ::mh::Expr& a1), (a1))
#define MH_EXTERN_2(purity, result, name, ...) \
    MH_EXTERN(purity, result, name, (__VA_ARGS__), (const ::mh::Expr& a1, const ::mh::Expr& a2), (a1, a2))
#define MH_EXTERN_3(purity, result, name, ...)                                                                         \
    MH_EXTERN(purity, result, name, (__VA_ARGS__), (const ::mh::Expr& a1, const ::mh::Expr& a2, const ::mh::Expr& a3), \
              (a1, a2, a3))
#define MH_EXTERN_4(purity, result, name, ...)                                                          \
    MH_EXTERN(purity, result, name, (__VA_ARGS__),                                                      \
              (const ::mh::Expr& a1, const ::mh::Expr& a2, const ::mh::Expr& a3, const ::mh::Expr& a4), \
              (a1, a2, a3, a4))
#define MH_EXTERN_5(purity, result, name, ...)                                                         \
    MH_EXTERN(purity, result, name, (__VA_ARGS__),                                                     \
              (const ::mh::Expr& a1, const ::mh::Expr& a2, const ::mh::Expr& a3, const ::mh::Expr& a4, \
               const ::mh::Expr& a5),                                                                  \
              (a1, a2, a3, a4, a5))

#define HalideExtern_1(...) MH_EXTERN_1(Impure, __VA_ARGS__)
#define HalideExtern_2(...) MH_EXTERN_2(Impure, __VA_ARGS__)
#define HalideExtern_3(...) MH_EXTERN_3(Impure, __VA_ARGS__)
#define HalideExtern_4(...) MH_EXTERN_4(Impure, __VA_ARGS__)
#define HalideExtern_5(...) MH_EXTERN_5(Impure, __VA_ARGS__)

#define HalidePureExtern_1(...) MH_EXTERN_1(Pure, __VA_ARGS__)
#define HalidePureExtern_2(...) MH_EXTERN_2(Pure, __VA_ARGS__)
#define HalidePureExtern_3(...) MH_EXTERN_3(Pure, __VA_ARGS__)
#define HalidePureExtern_4(...) MH_EXTERN_4(Pure, __VA_ARGS__)
#define HalidePureExtern_5(...) MH_EXTERN_5(Pure, __VA_ARGS__)
