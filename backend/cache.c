/* An entry is one file: a checksum, the record and the object. It is written under another name and
 * then renamed, so processes need no lock; the checksum catches what a crash or a bad disk leaves.
 */
#include "backend/cache.h"

#include <fcntl.h>
#include <llvm-c/Core.h>
#include <llvm-c/blake3.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "backend/cache_folder.h"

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
