/* UNDER_ASAN and UNDER_TSAN are 1 or 0, with gcc and with clang. */
#ifndef HEDDLE_SUPPORT_SANITIZERS_H
#define HEDDLE_SUPPORT_SANITIZERS_H

#ifdef __has_feature
#define HAS_FEATURE(name) __has_feature(name)
#else
#define HAS_FEATURE(name) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || HAS_FEATURE(address_sanitizer)
#define UNDER_ASAN 1
#else
#define UNDER_ASAN 0
#endif

#if defined(__SANITIZE_THREAD__) || HAS_FEATURE(thread_sanitizer)
#define UNDER_TSAN 1
#else
#define UNDER_TSAN 0
#endif

/* For a function that touches whatever address a program gives it. */
#define UNSANITIZED __attribute__((no_sanitize("address", "undefined", "thread"), noinline))

#endif
