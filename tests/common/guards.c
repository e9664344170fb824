#include "tests/common/guards.h"

#include <sys/mman.h>
#include <unistd.h>

#include "tests/common/suite.h"

struct guarded_pages map_between_guards(size_t size) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t usable = ROUND_UP(size, page);
    char *start = mmap(NULL, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED || mprotect(start + page, usable, PROT_READ | PROT_WRITE) != 0)
        ck_abort_msg("cannot map %zu bytes", size);
    return (struct guarded_pages){start + page, start + page + usable};
}

void unmap_guarded_pages(struct guarded_pages pages) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    munmap(pages.start - page, pages.end - pages.start + 2 * page);
}
