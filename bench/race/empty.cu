// Each runtime's first build, which pays for starting its compiler.
#include "portable.h"

KERNEL empty(void) {
}
