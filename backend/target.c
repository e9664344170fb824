#include "backend/target.h"

#include <llvm-c/Core.h>
#include <llvm-c/Support.h>
#include <llvm-c/Target.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "backend/compiler.h"
#include "backend/gather_speed.h"
#include "backend/llvm_failure.h"

static const struct cpu_level {
    const char *name, *triple, *cpu, *features;
    bool gathers;
} levels[] = {
    {"sse4.2", "x86_64-pc-linux-gnu", "x86-64-v2", "+sse4.2", false},
    {"avx2", "x86_64-pc-linux-gnu", "x86-64-v3", "+sse4.2,+avx2,+fma,+f16c,+bmi2", false},
    {"avx2-gathers", "x86_64-pc-linux-gnu", "x86-64-v3", "+sse4.2,+avx2,+fma,+f16c,+bmi2", true},
    {"avx512", "x86_64-pc-linux-gnu", "x86-64-v4",
     "+sse4.2,+avx2,+fma,+f16c,+bmi2,+avx512f,+avx512bw,+avx512dq,+avx512vl", true},
    {"aarch64", "aarch64-unknown-linux-gnu", "generic", "+neon", false},
};

static struct target chosen;

/* `feature` ends at a comma or a NUL, and starts with its plus sign. */
static bool has_feature(const struct target *target, const char *feature) {
    size_t length = strcspn(feature, ",");
    for (const char *at = target->features; (at = strchr(at, '+')) != NULL; at++)
        if (strncmp(at, feature, length) == 0 && (at[length] == ',' || at[length] == '\0'))
            return true;
    return false;
}

static bool is_x86(const struct target *target) {
    return strncmp(target->triple, "x86_64", strlen("x86_64")) == 0;
}

static void take_message(char *field, size_t size, char *message) {
    snprintf(field, size, "%s", (char *)llvm_allocated(message));
    LLVMDisposeMessage(message);
}

static void lower_to(struct target *target, const char *name) {
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        if (strcmp(name, levels[i].name) != 0)
            continue;
        for (const char *at = levels[i].features; (at = strchr(at, '+')) != NULL; at++)
            target->is_runnable &= has_feature(target, at);
        snprintf(target->triple, sizeof target->triple, "%s", levels[i].triple);
        snprintf(target->cpu, sizeof target->cpu, "%s", levels[i].cpu);
        snprintf(target->features, sizeof target->features, "%s", levels[i].features);
        target->can_gather = levels[i].gathers;
    }
}

static void describe_vectors(struct target *target) {
    static const char *const notable[] = {"+sse4.2",  "+avx2",     "+fma",         "+f16c",
                                          "+avx512f", "+avx512bw", "+fast-gather", "+neon"};
    size_t used = 0;
    for (size_t i = 0; i < COUNT_OF(notable); i++)
        if (has_feature(target, notable[i]))
            used += (size_t)snprintf(target->summary + used, sizeof target->summary - used, "%s%s",
                                     used > 0 ? " " : "", notable[i] + 1);
    /* LLVM would clear the vector registers' upper halves after it has restored them. */
    if (has_feature(target, "+avx2") || has_feature(target, "+avx"))
        snprintf(target->leaf_features, sizeof target->leaf_features, "%s,-vzeroupper",
                 target->features);
    if (is_x86(target))
        target->drain = "llvm.x86.sse.sfence";
    target->is_arm = target->tears_vectors = target->reorders_loads = !is_x86(target);
    target->vector_bits = 128;
    target->least_masked_bits = 128;
    if (has_feature(target, "+avx512bw")) {
        target->vector_bits = 512;
        target->least_masked_bits = 8;
        target->can_scatter = target->can_gather;
        target->permute = "llvm.x86.avx512.permvar.si.512";
        target->pair_products = "llvm.x86.avx512.pmaddw.d.512";
        target->byte_products = "llvm.x86.avx512.pmaddubs.w.512";
    } else if (has_feature(target, "+avx2")) {
        target->vector_bits = 256;
        target->least_masked_bits = 32;
        target->permute = "llvm.x86.avx2.permd";
        target->pair_products = "llvm.x86.avx2.pmadd.wd";
        target->byte_products = "llvm.x86.avx2.pmadd.ub.sw";
    }
    /* Without FMA, kernels call the C library's. AArch64's mode would flush results too. */
    if (has_feature(target, "+fma")) {
        enum { MASKED_EXCEPTIONS = 0x1f80, SUBNORMALS_ARE_ZEROS = 0x40 };
        target->set_float_mode = "llvm.x86.sse.ldmxcsr";
        target->flush_mode = MASKED_EXCEPTIONS | SUBNORMALS_ARE_ZEROS;
    }
}

static void choose_target(void) {
    static const char *const options[] = {
        "heddle",
        "-post-RA-scheduler=false", /* an out-of-order CPU gains nothing from it */
        "-experimental-debug-variable-locations=false", /* it is slow even with no variables */
        "-cgpp-huge-func=0", /* else CodeGenPrepare starts a function again after each change */
        "-x86-experimental-pref-innermost-loop-alignment=5", /* a short loop lies in one line */
    };
    LLVMParseCommandLineOptions(COUNT_OF(options), options, NULL);
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();

    take_message(chosen.triple, sizeof chosen.triple, LLVMGetDefaultTargetTriple());
    take_message(chosen.cpu, sizeof chosen.cpu, LLVMGetHostCPUName());
    take_message(chosen.features, sizeof chosen.features, LLVMGetHostCPUFeatures());
    /* LLVM goes by the core's name, though a kernel or a hypervisor may have turned SVE off. */
    size_t length = strlen(chosen.features);
    if (!is_x86(&chosen) && !has_feature(&chosen, "+sve"))
        snprintf(chosen.features + length, sizeof chosen.features - length, "%s-sve",
                 length > 0 ? "," : "");
    chosen.is_runnable = true;
    chosen.can_gather = has_fast_gathers();
    lower_to(&chosen, compiler_settings()->cpu);
    length = strlen(chosen.features);
    if (chosen.can_gather) /* LLVM wants to be told, and the cache's keys hold the features */
        snprintf(chosen.features + length, sizeof chosen.features - length, ",+fast-gather");
    describe_vectors(&chosen);
}

const struct target *current_target(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_target);
    return &chosen;
}

LLVMTargetMachineRef create_target_machine(const struct target *target, bool optimises) {
    LLVMTargetRef architecture;
    char *error;
    if (LLVMGetTargetFromTriple(target->triple, &architecture, &error)) {
        LLVMDisposeMessage(error);
        return NULL;
    }
    return LLVMCreateTargetMachine(architecture, target->triple, target->cpu, target->features,
                                   optimises ? LLVMCodeGenLevelDefault : LLVMCodeGenLevelNone,
                                   LLVMRelocPIC, LLVMCodeModelSmall);
}

#ifdef __x86_64__
void extend_half(void) __asm__("__extendhfsf2");
void truncate_to_half(void) __asm__("__truncsfhf2");
#endif

#define ROUTINE(name) {#name, (void (*)(void))(name)}
const struct library_routine library_routines[] = {
    ROUTINE(memcpy),
    ROUTINE(memmove),
    ROUTINE(memset),
    ROUTINE(fma),
    ROUTINE(fmaf),
    ROUTINE(floor),
    ROUTINE(floorf),
    ROUTINE(ceil),
    ROUTINE(ceilf),
    ROUTINE(trunc),
    ROUTINE(truncf),
    ROUTINE(roundeven),
    ROUTINE(roundevenf),
#ifdef __x86_64__
    {"__extendhfsf2", extend_half},
    {"__truncsfhf2", truncate_to_half},
#endif
};
const uint32_t library_routine_count = COUNT_OF(library_routines);
