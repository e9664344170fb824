#include "support/diagnostic.h"

#include <stdarg.h>
#include <stdio.h>

void diagnose(struct diagnostic *diagnostic, enum diagnostic_kind kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    diagnostic->kind = kind;
    vsnprintf(diagnostic->text, sizeof diagnostic->text, format, arguments);
    va_end(arguments);
}

void fail(struct failure *failure, enum diagnostic_kind kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    failure->diagnostic->kind = kind;
    vsnprintf(failure->diagnostic->text, sizeof failure->diagnostic->text, format, arguments);
    va_end(arguments);
    longjmp(failure->resume, 1);
}
