/* The whole way from a kernel to machine code:
 *     ir_load_program, ir_schedule_program, plan_program, emit_program,
 *     LLVM's passes and backend, load_object */
#include "backend/compiler.h"

#include <fenv.h>
#include <llvm-c/Analysis.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/Config/llvm-config.h>
#include <stdlib.h>
#include <string.h>

#include "backend/arm_floats.h"
#include "backend/cache.h"
#include "backend/cache_folder.h"
#include "backend/emit/emit.h"
#include "backend/llvm_failure.h"
#include "backend/loader.h"
#include "backend/signed_indexes.h"
#include "support/memory_caps.h"

/* The IR is already vectorised, so a few scalar passes give what default<O2> would, sooner. */
static const char passes[] =
    "function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,jump-threading,"
    "correlated-propagation,simplifycfg,loop-mssa(licm),early-cse<memssa>,"
    "instcombine<no-verify-fixpoint>,adce,simplifycfg)";

/* Beyond its frame, a function may use this much: realignment, and a call to an outlined access. */
enum { FRAME_SLACK = 4096 };

/* A cache line has this many words, which so many periods of a row share: see ir/passes/rows.c. */
enum { PERIODS_IN_LINE = CACHE_LINE / sizeof(uint32_t) };

/* Several times what LLVM needs for most kernels. Without it, a compilation fails before LLVM can.
 */
enum { LLVM_HEADROOM = 64 << 20 };

static struct compiler_settings configured = {.cpu = "native", .cache_mib = 1024};

void configure_compiler(const struct compiler_settings *settings) {
    configured = *settings;
}

const struct compiler_settings *compiler_settings(void) {
    return &configured;
}

struct compilation {
    const struct ir_module *module;
    const struct ir_symbol *kernel;
    const struct specialisation *specialisation;
    void (*work)(struct compilation *c);
    void *request;

    struct failure failure;
    struct arena arena;
    const struct target *target;
    struct ir_program *program;
    const struct plan *plan;
    LLVMContextRef context;
    LLVMModuleRef code;
    struct emit_builders builders;
    LLVMTargetMachineRef machine;
    LLVMMemoryBufferRef object; /* until the loader takes it */
    struct ir_excerpt excerpt;
    struct kernel_identity identity;
    char *cached_bytes;
    struct cache_claim claim;
    size_t frame_size;
    bool llvm_has_failed, has_succeeded;
};

static _Noreturn void give_up(struct compilation *c) {
    longjmp(c->failure.resume, 1);
}

/* Without a handler, LLVM would end the process on an error. */
static void handle_llvm_message(LLVMDiagnosticInfoRef info, void *context) {
    static const char frame_warning[] = "stack frame size (";
    struct compilation *c = context;
    char *message = llvm_allocated(LLVMGetDiagInfoDescription(info));
    const char *size = strstr(message, frame_warning);
    if (size != NULL) {
        size_t bytes = strtoull(size + strlen(frame_warning), NULL, 10);
        c->frame_size = MAX_OF(c->frame_size, bytes);
    } else if (LLVMGetDiagInfoSeverity(info) == LLVMDSError) {
        diagnose(c->failure.diagnostic, DIAGNOSTIC_INTERNAL, "LLVM: %s", message);
        c->llvm_has_failed = true;
    }
    LLVMDisposeMessage(message);
}

static void check_message(struct compilation *c, bool has_failed, char *message) {
    if (has_failed)
        diagnose(c->failure.diagnostic, DIAGNOSTIC_INTERNAL, "in %s: LLVM: %s", c->kernel->name,
                 message);
    LLVMDisposeMessage(message);
    if (has_failed || c->llvm_has_failed)
        give_up(c);
}

static void make_plan(struct compilation *c, bool expands_math) {
    c->program = ir_load_program(&c->arena, c->module, c->kernel, c->specialisation);
    if (c->target->set_float_mode == NULL)
        c->program->specialisation.skipped |= UINT64_C(1) << OPTIMISE_FLUSH_MODE;
    ir_schedule_program(c->program, expands_math);
    c->plan = plan_program(
        c->program, (struct plan_target){c->target->vector_bits, c->target->least_masked_bits,
                                         SHARED_MARGIN, c->target->permute != NULL,
                                         c->target->can_gather, c->target->can_scatter});
}

static void emit_llvm(struct compilation *c) {
    c->machine = create_target_machine(c->target, !ir_has_flag(c->program, SPECIALISE_DEBUG));
    if (c->machine == NULL)
        fail(&c->failure, DIAGNOSTIC_UNSUPPORTED, "heddle can't compile for %s", c->target->triple);
    c->context = LLVMContextCreate();
    LLVMContextSetDiagnosticHandler(c->context, handle_llvm_message, c);
    c->code = LLVMModuleCreateWithNameInContext("heddle", c->context);
    LLVMSetTarget(c->code, c->target->triple);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(c->machine);
    LLVMSetModuleDataLayout(c->code, layout);
    LLVMDisposeTargetData(layout);
    c->builders = (struct emit_builders){LLVMCreateBuilderInContext(c->context),
                                         LLVMCreateBuilderInContext(c->context),
                                         LLVMCreateDIBuilder(c->code)};
    emit_program(c->plan, c->target, c->code, c->builders);
}

static void optimise(struct compilation *c) {
    char *message = NULL;
    bool is_broken = LLVMVerifyModule(c->code, LLVMReturnStatusAction, &message);
    check_message(c, is_broken, message);
    if (ir_has_flag(c->program, SPECIALISE_DEBUG))
        return;
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(c->code, passes, c->machine, options);
    LLVMDisposePassBuilderOptions(options);
    if (!llvm_succeeded(error, c->failure.diagnostic))
        give_up(c);
}

static LLVMMemoryBufferRef generate_code(struct compilation *c, LLVMCodeGenFileType type) {
    hide_signed_indexes(c->code, c->builders.body);
    if (c->target->is_arm)
        protect_arm_floats(c->code, c->builders.body);
    char *message = NULL;
    LLVMMemoryBufferRef buffer = NULL;
    bool has_failed =
        LLVMTargetMachineEmitToMemoryBuffer(c->machine, c->code, type, &message, &buffer);
    if (buffer != NULL && (has_failed || c->llvm_has_failed))
        LLVMDisposeMemoryBuffer(buffer);
    check_message(c, has_failed, message);
    return llvm_allocated(buffer);
}

static void try_work(struct compilation *c) {
    if (setjmp(c->failure.resume) != 0)
        return;
    c->work(c);
    c->has_succeeded = true;
}

static void work_and_dispose(void *argument) {
    struct compilation *c = argument;
    c->target = current_target();
    try_work(c);
    if (c->context != NULL) {
        LLVMDisposeBuilder(c->builders.body);
        LLVMDisposeBuilder(c->builders.prelude);
        LLVMDisposeDIBuilder(c->builders.debug);
        LLVMContextDispose(c->context);
    }
    if (c->object != NULL)
        LLVMDisposeMemoryBuffer(c->object);
    if (c->machine != NULL)
        LLVMDisposeTargetMachine(c->machine);
}

static bool run_compilation(struct compilation c, void (*work)(struct compilation *),
                            struct diagnostic *diagnostic) {
    if (!has_headroom(LLVM_HEADROOM)) {
        diagnose(diagnostic, DIAGNOSTIC_OUT_OF_MEMORY, "too little memory is left to compile");
        return false;
    }
    c.work = work;
    c.failure.diagnostic = diagnostic;
    c.arena.failure = &c.failure;
    fenv_t host_environment; /* constants must be folded with subnormals, and to nearest */
    fegetenv(&host_environment);
    fesetenv(FE_DFL_ENV);
    bool has_finished = use_llvm(work_and_dispose, &c, diagnostic);
    fesetenv(&host_environment);
    release_cache_claim(&c.claim);
    free(c.cached_bytes);
    arena_free(&c.arena);
    return has_finished && c.has_succeeded;
}

static void write_report(const struct compilation *c, char *report, size_t size) {
    const struct ir_program *program = c->program;
    if (ir_has_flag(program, SPECIALISE_DEBUG))
        snprintf(report, size, "thread form, width 1, unoptimised for the debugger");
    else if (program->width == 1)
        snprintf(report, size, "thread form, width 1, as asked");
    else
        snprintf(report, size, "wide form, width %u, %u gathers or scatters%s", program->width,
                 c->plan->gather_count, c->plan->needs_stacks ? ", a stack for each warp" : "");
}

static void compile_entry(struct compilation *c, struct cache_entry *entry) {
    make_plan(c, true);
    const struct ir_program *program = c->program;
    emit_llvm(c);
    optimise(c);
    export_entry(c->code, emitted_name(&c->arena, c->kernel));
    entry->object = c->object = generate_code(c, LLVMObjectFile);
    struct cache_record *record = memset(&entry->record, 0, sizeof entry->record);
    record->runs_blocks = !c->plan->needs_stacks;
    record->kernel.width = program->width;
    record->kernel.shared_size = program->dynamic_shared_offset;
    record->kernel.local_size = program->local_size;
    record->kernel.local_gangs = c->plan->local_gangs;
    record->kernel.team_size = MAX_OF(c->plan->team_size, program->row_period * PERIODS_IN_LINE);
    record->kernel.frame_size = c->frame_size + FRAME_SLACK;
    record->kernel.has_calls = program->routines.count > 1;
    record->kernel.waits_on_memory = program->waits_on_memory;
    write_report(c, record->kernel.report, sizeof record->kernel.report);
}

static const struct ir_excerpt *excerpt_of(struct compilation *c) {
    if (c->excerpt.description.count == 0)
        c->module->find_excerpt(c->module, c->kernel, &c->arena, &c->excerpt);
    return &c->excerpt;
}

static void load_entry(struct compilation *c, const struct cache_entry *entry, bool was_cached) {
    const struct cache_record *record = &entry->record;
    struct moves moves = {0};
    if (was_cached && memcmp(&record->words, &c->identity.words, sizeof record->words) != 0)
        moves = find_moves(&c->arena, entry->words, excerpt_of(c));
    const char *name = emitted_name(&c->arena, c->kernel);
    struct compiled_kernel kernel = record->kernel;
    uintptr_t start;
    c->object = NULL;
    kernel.code = load_object(entry->object, name, moves, &start, c->failure.diagnostic);
    if (kernel.code == NULL)
        give_up(c);
    kernel.run_blocks = record->runs_blocks ? (run_blocks_function *)start : NULL;
    kernel.run_gang = record->runs_blocks ? NULL : (run_gang_function *)start;

    size_t used = strlen(kernel.report);
    snprintf(kernel.report + used, sizeof kernel.report - used, "%s",
             was_cached ? ", from the cache" : "");
    *(struct compiled_kernel *)c->request = kernel;
}

static bool load_if_cached(struct compilation *c, const struct digest *key) {
    struct cache_entry entry;
    if (!read_cache(key, &entry, &c->cached_bytes))
        return false;
    c->object = entry.object;
    load_entry(c, &entry, true);
    return true;
}

static void check_target(struct compilation *c) {
    if (!c->target->is_runnable)
        fail(&c->failure, DIAGNOSTIC_UNSUPPORTED,
             "HEDDLE_CPU names a CPU that this one can't stand in for");
}

static void load_from_cache(struct compilation *c) {
    check_target(c);
    struct digest key = key_of_code(&c->identity, c->specialisation, c->target);
    if (!load_if_cached(c, &key))
        give_up(c);
}

static void compile_and_load(struct compilation *c) {
    check_target(c);
    struct cache_entry entry;
    /* A kernel's identity leaves out the names and types that a debugger gets. */
    if (!has_cache() || (c->specialisation->flags & SPECIALISE_DEBUG) != 0) {
        compile_entry(c, &entry);
        load_entry(c, &entry, false);
        return;
    }
    c->identity = identify_kernel(excerpt_of(c));
    struct digest key = key_of_code(&c->identity, c->specialisation, c->target);
    if (load_if_cached(c, &key))
        return;
    c->claim = claim_cache_entry(&key);
    if (load_if_cached(c, &key))
        return;
    compile_entry(c, &entry);
    entry.words = c->excerpt.words.items;
    entry.record.word_count = c->excerpt.words.count;
    entry.record.words = c->identity.words;
    write_cache(&key, &entry);
    load_entry(c, &entry, false);
}

bool load_cached_kernel(const struct ir_module *module, const struct ir_symbol *kernel,
                        const struct kernel_facts *facts,
                        const struct specialisation *specialisation,
                        struct compiled_kernel *compiled) {
    return has_cache() && run_compilation((struct compilation){.module = module,
                                                               .kernel = kernel,
                                                               .specialisation = specialisation,
                                                               .identity = facts->identity,
                                                               .request = compiled},
                                          load_from_cache, &(struct diagnostic){0});
}

bool compile_kernel(const struct ir_module *module, const struct ir_symbol *kernel,
                    const struct specialisation *specialisation, struct compiled_kernel *compiled,
                    struct diagnostic *diagnostic) {
    return run_compilation((struct compilation){.module = module,
                                                .kernel = kernel,
                                                .specialisation = specialisation,
                                                .request = compiled},
                           compile_and_load, diagnostic);
}

void release_compiled_kernel(struct compiled_kernel *compiled) {
    unload_object(compiled->code);
    *compiled = (struct compiled_kernel){0};
}

bool locate_instruction(const struct compiled_kernel *compiled, uintptr_t address,
                        struct ir_location *location) {
    return locate_in_object(compiled->code, address, location);
}

struct ir_location current_location(const struct compiled_kernel *compiled,
                                    struct ir_location location) {
    return compiled->code != NULL ? apply_moves(moves_of(compiled->code), location) : location;
}

struct print_request {
    enum compile_stage stage;
    const char *last_pass;
    FILE *output;
};

static void print_stage(struct compilation *c) {
    const struct print_request *request = c->request;
    if (request->last_pass != NULL) {
        struct ir_program program = {
            .arena = &c->arena, .module = c->module, .specialisation = *c->specialisation};
        ir_start_program(&program, c->kernel);
        ir_run_passes(&program, request->last_pass);
        ir_print_program(request->output, &program);
        return;
    }
    make_plan(c, request->stage != STAGE_SSA);
    if (request->stage == STAGE_SSA || request->stage == STAGE_PLAN) {
        ir_print_program(request->output, c->program);
        print_plan(request->output, c->plan);
        return;
    }
    emit_llvm(c);
    if (request->stage != STAGE_LLVM)
        optimise(c);
    if (request->stage == STAGE_ASSEMBLY) {
        LLVMMemoryBufferRef text = generate_code(c, LLVMAssemblyFile);
        fwrite(LLVMGetBufferStart(text), 1, LLVMGetBufferSize(text), request->output);
        LLVMDisposeMemoryBuffer(text);
    } else {
        char *text = llvm_allocated(LLVMPrintModuleToString(c->code));
        fputs(text, request->output);
        LLVMDisposeMessage(text);
    }
}

bool print_kernel(const struct ir_module *module, const struct ir_symbol *kernel,
                  const struct specialisation *specialisation, enum compile_stage stage,
                  const char *last_pass, FILE *output, struct diagnostic *diagnostic) {
    struct print_request request = {stage, last_pass, output};
    struct compilation c = {
        .module = module, .kernel = kernel, .specialisation = specialisation, .request = &request};
    if (run_compilation(c, print_stage, diagnostic))
        return true;
    if (diagnostic->kind != DIAGNOSTIC_NEEDS_FIRST_TIER)
        return false;
    fprintf(output, "; %s stays in the first tier, since %s\n", kernel->name, diagnostic->text);
    struct specialisation interpreted = *specialisation;
    interpreted.flags |= SPECIALISE_FIRST_TIER;
    c.specialisation = &interpreted;
    request.last_pass = last_pass != NULL ? last_pass : "repeats";
    return run_compilation(c, print_stage, diagnostic);
}

static void fill_description(struct compilation *c) {
    struct target_description *description = c->request;
    *description = (struct target_description){.llvm_version = LLVM_VERSION_STRING,
                                               .vector_bits = c->target->vector_bits};
    snprintf(description->cache, sizeof description->cache, "%.500s", cache_folder()->description);
    snprintf(description->cpu, sizeof description->cpu, "%s", c->target->cpu);
    snprintf(description->features, sizeof description->features, "%s", c->target->summary);
}

bool describe_target(struct target_description *description, struct diagnostic *diagnostic) {
    return run_compilation((struct compilation){.request = description}, fill_description,
                           diagnostic);
}
