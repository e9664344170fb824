/* Compiled objects on disk. The cache only ever saves time: whatever goes wrong is a miss. */
#ifndef HEDDLE_BACKEND_CACHE_H
#define HEDDLE_BACKEND_CACHE_H

#include <llvm-c/Types.h>

#include "backend/compiler.h"
#include "backend/target.h"

struct cache_key {
    uint8_t bytes[IR_DIGEST_SIZE];
};

/* False if there is no cache to use. */
bool find_cache_key(const struct ir_module *module, const struct ir_symbol *kernel,
                    const struct specialisation *specialisation, const struct target *target,
                    struct cache_key *key);

/* What is kept beside the object. Its pointers mean nothing. */
struct cache_record {
    struct compiled_kernel kernel;
    bool runs_blocks;
};

/* NULL for a miss. */
LLVMMemoryBufferRef read_cache(const struct cache_key *key, struct cache_record *record);

/* A zeroed one holds nothing. */
struct cache_claim {
    bool is_held;
    int shard, file;
    struct cache_key key;
};

/* After a miss. Tells other processes that this one will write the entry; or if one has said so
 * already, waits a while for it. Either way, the entry may be there by now. */
struct cache_claim claim_cache_entry(const struct cache_key *key);
void release_cache_claim(struct cache_claim *claim);

void write_cache(const struct cache_key *key, const struct cache_record *record,
                 LLVMMemoryBufferRef object);

#endif
