/* Declares CUnit tests. Each file is a suite, and TEST() registers its case with the runner. */
#pragma once

#include <CUnit/CUnit.h>
#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *file;
    const char *name;
    CU_TestFunc function;
} TestCase;

/* The linker gathers the section into one array. */
#define TEST(name)                                                                           \
    static void name(void);                                                                  \
    static const TestCase name##_case = {__FILE__, #name, name};                             \
    static const TestCase *const name##_entry __attribute__((used, section("test_cases"))) = \
        &name##_case;                                                                        \
    static void name(void)

/* One assertion, whose message is formatted only if it fails. Returns `holds`. */
bool check_that(bool holds, const char *file, unsigned line, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
bool check_between(double got, double low, double high, const char *what, const char *file,
                   unsigned line);
bool check_near(double got, double want, double tolerance, const char *what, const char *file,
                unsigned line);
bool check_text(const char *got, const char *want, bool whole, const char *file, unsigned line);

#define CHECK(condition) check_that(condition, __FILE__, __LINE__, "%s", #condition)
#define CHECK_THAT(condition, ...) check_that(condition, __FILE__, __LINE__, __VA_ARGS__)
#define CHECK_BETWEEN(got, low, high) \
    check_between((double)(got), (double)(low), (double)(high), #got, __FILE__, __LINE__)
/* `tolerance` is a fraction of `want`. */
#define CHECK_NEAR(got, want, tolerance) \
    check_near((double)(got), (double)(want), tolerance, #got, __FILE__, __LINE__)
#define CHECK_EQUAL(got, want) CHECK_NEAR(got, want, 0)
#define CHECK_TEXT(got, want) check_text(got, want, true, __FILE__, __LINE__)
#define CHECK_CONTAINS(got, part) check_text(got, part, false, __FILE__, __LINE__)
