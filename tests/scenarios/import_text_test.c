#include "scenarios/import/text_file.h"
#include "tests/support/test.h"

#define CHECK_CLEANED(bytes, want)                                   \
    do {                                                             \
        g_autofree char *got = text_clean(bytes, sizeof(bytes) - 1); \
        CHECK_TEXT(got, want);                                       \
    } while (0)

TEST(line_ends_become_newlines_and_keep_their_count)
{
    CHECK_CLEANED("a\r\n\r\nb\rc\r\r\nd\n\n", "a\n\nb\nc\nd\n\n");
}

TEST(marks_and_wide_encodings_are_undone)
{
    CHECK_CLEANED("\xef\xbb\xbfxy", "xy");
    CHECK_CLEANED("\xff\xfex\0\r\0\n\0y\0", "x\ny");
    CHECK_CLEANED("\xfe\xff\0x\0y", "xy");
    CHECK_CLEANED("x\0y\0z", "xy");
    CHECK_CLEANED("x\xc2\xa0y\xe9", "x y\xef\xbf\xbd");
}

TEST(terminal_escapes_are_dropped)
{
    CHECK_CLEANED("\t\033[4mGPU0\033[0m \033[1;32mX\033(B\033[?2004l", "\tGPU0 X");
    CHECK_CLEANED("\033]0;title\a$ ls\033]0;title\033\\\n\033[\nx\033", "$ ls\n\nx");
}

TEST(binary_endless_and_missing_files_are_refused)
{
    CHECK(text_clean("\x1f\x8b\x08\0\0", 5) == NULL);
    g_autoptr(GError) endless = NULL;
    CHECK(text_file_read("/dev/zero", 1, NULL, &endless) == NULL);
    CHECK_CONTAINS(endless->message, "limit of 1 MiB");
    g_autoptr(GError) missing = NULL;
    CHECK(text_file_read("no-such-file", 1, NULL, &missing) == NULL);
    CHECK_CONTAINS(missing->message, "cannot read 'no-such-file'");
}
