/* An entry is one file: a checksum, the record and the object. It is written under another name and
 * then renamed, so readers need no lock; the checksum catches what a crash or a bad disk leaves.
 * A claim only saves work. It is a lock on a file beside the entry, and so ends with its process.
 */
#include "backend/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <llvm-c/Core.h>
#include <llvm-c/blake3.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "backend/cache_folder.h"

/* A claim's holder may have been stopped, so an old one is not waited for. */
enum { CLAIM_SECONDS = 10, POLLS_PER_SECOND = 500 };

#define CLAIM_SUFFIX ".claim"

struct header {
    struct cache_key checksum;
    struct cache_record record;
};

struct entry_name {
    char text[2 * sizeof(struct cache_key) + 32];
};

static struct entry_name name_of(const struct cache_key *key, const char *suffix) {
    struct entry_name name;
    size_t used = 0;
    for (size_t i = 0; i < sizeof key->bytes; i++)
        used += (size_t)snprintf(name.text + used, sizeof name.text - used, "%02x", key->bytes[i]);
    snprintf(name.text + used, sizeof name.text - used, "%s%s", ENTRY_SUFFIX, suffix);
    return name;
}

/* With the key in it, an entry under another's name is corrupt too. */
static struct cache_key checksum_of(const struct cache_key *key, const struct cache_record *record,
                                    const char *object, size_t size) {
    llvm_blake3_hasher hasher;
    llvm_blake3_hasher_init(&hasher);
    llvm_blake3_hasher_update(&hasher, key, sizeof *key);
    llvm_blake3_hasher_update(&hasher, record, sizeof *record);
    llvm_blake3_hasher_update(&hasher, object, size);
    struct cache_key checksum;
    llvm_blake3_hasher_finalize(&hasher, checksum.bytes, sizeof checksum.bytes);
    return checksum;
}

static LLVMMemoryBufferRef read_entry(int file, const struct cache_key *key,
                                      struct cache_record *record) {
    struct header header;
    struct stat status;
    if (fstat(file, &status) != 0 || (size_t)status.st_size <= sizeof header ||
        (uint64_t)status.st_size > cache_folder()->size_limit)
        return NULL;
    size_t size = (size_t)status.st_size - sizeof header;
    char *bytes = malloc(size);
    LLVMMemoryBufferRef object = NULL;
    struct iovec parts[] = {{&header, sizeof header}, {bytes, size}};
    if (bytes != NULL && readv(file, parts, COUNT_OF(parts)) == status.st_size) {
        struct cache_key checksum = checksum_of(key, &header.record, bytes, size);
        if (memcmp(&checksum, &header.checksum, sizeof checksum) == 0) {
            *record = header.record;
            object = LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes, size, "cached");
            futimens(file, NULL);
        }
    }
    free(bytes);
    return object;
}

LLVMMemoryBufferRef read_cache(const struct cache_key *key, struct cache_record *record) {
    int shard = open_shard(key->bytes[0], false);
    if (shard < 0)
        return NULL;
    int file = openat(shard, name_of(key, "").text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    close(shard);
    if (file < 0)
        return NULL;
    LLVMMemoryBufferRef object = read_entry(file, key, record);
    close(file);
    return object;
}

static bool is_locked(int file, int operation) {
    return flock(file, operation | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

/* Waiters share the lock, so that they don't compile one after another if no entry comes. */
static void await_claim(int file) {
    struct stat status;
    for (int polls = 0; polls < CLAIM_SECONDS * POLLS_PER_SECOND && is_locked(file, LOCK_SH) &&
                        fstat(file, &status) == 0 && time(NULL) - status.st_mtime <= CLAIM_SECONDS;
         polls++)
        usleep(1000000 / POLLS_PER_SECOND);
}

struct cache_claim claim_cache_entry(const struct cache_key *key) {
    int shard = open_shard(key->bytes[0], true);
    if (shard < 0)
        return (struct cache_claim){0};
    int file = openat(shard, name_of(key, CLAIM_SUFFIX).text,
                      O_RDWR | O_CREAT | O_NONBLOCK | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file >= 0 && !is_locked(file, LOCK_EX)) {
        futimens(file, NULL);
        return (struct cache_claim){true, shard, file, *key};
    }
    if (file >= 0) {
        await_claim(file);
        close(file);
    }
    close(shard);
    return (struct cache_claim){0};
}

void release_cache_claim(struct cache_claim *claim) {
    if (!claim->is_held)
        return;
    unlinkat(claim->shard, name_of(&claim->key, CLAIM_SUFFIX).text, 0);
    flock(claim->file, LOCK_UN); /* a forked child may have the file open too */
    close(claim->file);
    close(claim->shard);
    claim->is_held = false;
}

static void write_entry(int shard, const struct cache_key *key, const struct iovec parts[2]) {
    char suffix[16];
    snprintf(suffix, sizeof suffix, ".%d", gettid());
    struct entry_name draft = name_of(key, suffix);
    int file =
        openat(shard, draft.text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return;
    bool is_whole = writev(file, parts, 2) == (ssize_t)(parts[0].iov_len + parts[1].iov_len);
    if (close(file) != 0 || !is_whole ||
        renameat(shard, draft.text, shard, name_of(key, "").text) != 0)
        unlinkat(shard, draft.text, 0);
}

void write_cache(const struct cache_key *key, const struct cache_record *record,
                 LLVMMemoryBufferRef object) {
    const char *bytes = LLVMGetBufferStart(object);
    size_t size = LLVMGetBufferSize(object);
    struct header header;
    memcpy(&header.record, record, sizeof *record);
    header.checksum = checksum_of(key, &header.record, bytes, size);
    struct rlimit limit; /* a write past it would end the process */
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < sizeof header + size)
        return;
    int shard = open_shard(key->bytes[0], true);
    if (shard < 0)
        return;
    if (make_room(shard, sizeof header + size))
        write_entry(shard, key, (struct iovec[]){{&header, sizeof header}, {(void *)bytes, size}});
    close(shard);
}
