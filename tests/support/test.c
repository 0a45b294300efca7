/* Usage: unit_tests [PART OF A FILE'S OR A TEST'S NAME] */
#include "tests/support/test.h"

#include <CUnit/Basic.h>
#include <math.h>
#include <string.h>

extern const TestCase *const FIRST_CASE[] __asm__("__start_test_cases");
extern const TestCase *const END_OF_CASES[] __asm__("__stop_test_cases");

bool check_that(bool holds, const char *file, unsigned line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = holds ? NULL : g_strdup_vprintf(format, arguments);
    va_end(arguments);
    CU_assertImplementation(holds, line, holds ? "" : message, file, "", CU_FALSE);
    return holds;
}

bool check_between(double got, double low, double high, const char *what, const char *file,
                   unsigned line)
{
    return check_that(got >= low && got <= high, file, line, "%s is %.12g, not from %.12g to %.12g",
                      what, got, low, high);
}

bool check_near(double got, double want, double tolerance, const char *what, const char *file,
                unsigned line)
{
    return check_that(fabs(got - want) <= fabs(want) * tolerance, file, line,
                      "%s is %.12g, not %.12g within %g%%", what, got, want, 100 * tolerance);
}

bool check_text(const char *got, const char *want, bool whole, const char *file, unsigned line)
{
    bool holds = got && (whole ? strcmp(got, want) == 0 : strstr(got, want) != NULL);
    return check_that(holds, file, line, "\"%s\" %s \"%s\"", got ? got : "(null)",
                      whole ? "is not" : "lacks", want);
}

int main(int argc, char **argv)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    if (CU_initialize_registry() != CUE_SUCCESS)
        return 1;
    const char *filter = argc > 1 ? argv[1] : "";
    for (const TestCase *const *entry = FIRST_CASE; entry != END_OF_CASES; entry++) {
        const TestCase *test = *entry;
        if (!strstr(test->file, filter) && !strstr(test->name, filter))
            continue;
        CU_pSuite suite = CU_get_suite(test->file);
        CU_add_test(suite ? suite : CU_add_suite(test->file, NULL, NULL), test->name,
                    test->function);
    }
    CU_basic_set_mode(CU_BRM_VERBOSE);
    CU_basic_run_tests();
    bool passed = CU_get_number_of_tests_run() > 0 && CU_get_number_of_failures() == 0;
    CU_cleanup_registry();
    return passed ? 0 : 1;
}
