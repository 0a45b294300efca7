#include "sim/base/random.h"

#include "tests/support/test.h"

TEST(the_generator_gives_the_published_splitmix64_sequence)
{
    Random random = {1234567};
    CHECK(random_next(&random) == UINT64_C(6457827717110365317));
    CHECK(random_next(&random) == UINT64_C(3203168211198807973));
    CHECK(random_next(&random) == UINT64_C(9817491932198370423));
}

/* Draws pairs into 8 x 8 cells. With 63 degrees of freedom, chi-squared lies within these bounds
 * 998 times in 1000. */
static void check_independent(Random a, Random b)
{
    int cells[64] = {0};
    for (int i = 0; i < 64000; i++)
        cells[8 * random_below(&a, 8) + (uint32_t)(8 * random_fraction(&b))]++;
    double chi_squared = 0;
    for (int i = 0; i < 64; i++) {
        double excess = cells[i] - 1000;
        chi_squared += excess * excess / 1000;
    }
    CHECK_BETWEEN(chi_squared, 33.9, 103.4);
}

TEST(streams_of_other_names_or_seeds_are_uniform_and_independent)
{
    check_independent(random_stream(1, "leaf0"), random_stream(1, "leaf1"));
    check_independent(random_stream(1, "leaf12"), random_stream(1, "leaf21"));
    check_independent(random_stream(1, "leaf0"), random_stream(2, "leaf0"));
    check_independent(random_stream(1, "leaf1"), random_stream(2, "leaf0"));
}
