#include "sim/base/trace.h"

#include "tests/support/test.h"

static const Slice *slice_at(const Trace *trace, guint track, guint index)
{
    const Track *found = trace->sets[TRACK_STEPS].tracks->pdata[track];
    return &g_array_index(found->slices, Slice, index);
}

/* Two tracks, each with 1,024 slices of 100 ns that begin 256 ns apart. */
static Trace *record(int review_every)
{
    Trace *trace = trace_new((TraceLimits){100, 2});
    Track *tracks[] = {trace_add_track(trace, TRACK_STEPS, "g", "a"),
                       trace_add_track(trace, TRACK_STEPS, "g", "b")};
    for (int i = 0; i < 2048; i++) {
        SimTime at = (SimTime)(i / 2) * 256 * NANOSECOND;
        track_begin(tracks[i % 2], i % 4 == 1 ? "other" : "step", 10, at);
        track_end(tracks[i % 2], at + 100 * NANOSECOND);
        if (i % review_every == 0) {
            trace_review(trace);
            CHECK(trace->sets[TRACK_STEPS].slice_count <= 100);
        }
    }
    trace_finish(trace, SECOND);
    return trace;
}

TEST(a_full_trace_merges_slices_and_keeps_their_totals_whenever_it_is_reviewed)
{
    const int intervals[] = {1, 37, 5000};
    for (size_t i = 0; i < G_N_ELEMENTS(intervals); i++) {
        g_autoptr(Trace) trace = record(intervals[i]);
        /* 2 x 64 slices are too many, and 2 x 32 fit. */
        if (!CHECK_EQUAL(trace->sets[TRACK_STEPS].grain, NANOSECOND * 32 * 256))
            continue;
        for (guint index = 0; index < 32; index++) {
            const Slice *slice = slice_at(trace, 0, index);
            CHECK(slice->count == 32 && slice->bytes == 320 && slice->busy == 3200 * NANOSECOND);
            CHECK_EQUAL(slice->until - slice->from, (31 * 256 + 100) * NANOSECOND);
        }
        CHECK_TEXT(slice_at(trace, 0, 0)->name, "step");
        CHECK(!slice_at(trace, 1, 0)->name);
    }
}

TEST(a_trace_keeps_its_busiest_tracks_and_ends_with_the_run)
{
    g_autoptr(Trace) trace = trace_new((TraceLimits){100, 2});
    const SimTime spans[][2] = {{0, 30}, {0, 20}, {60, 900}, {150, 900}};
    for (size_t i = 0; i < G_N_ELEMENTS(spans); i++)
        track_cover(trace_add_track(trace, TRACK_STEPS, "g", "t"), "s", spans[i][0], spans[i][1]);
    trace_finish(trace, 100);
    CHECK_EQUAL(trace->sets[TRACK_STEPS].tracks_left_out, 1);
    if (!CHECK_EQUAL(trace->sets[TRACK_STEPS].tracks->len, 2))
        return;
    CHECK(slice_at(trace, 0, 0)->until == 30 && !slice_at(trace, 0, 0)->is_unfinished);
    CHECK(slice_at(trace, 1, 0)->until == 100 && slice_at(trace, 1, 0)->is_unfinished);
}

TEST(a_trace_joins_touching_slices_of_one_name_and_keeps_its_own_copy)
{
    g_autoptr(Trace) trace = trace_new((TraceLimits){100, 2});
    Track *track = trace_add_track(trace, TRACK_STEPS, "g", "t");
    char name[] = "layer";
    track_cover(track, name, 0, 10);
    track_cover(track, name, 10, 20);
    track_cover(track, "wait", 20, 30);
    trace_finish(trace, 100);
    name[0] = 'x';
    if (!CHECK_EQUAL(track->slices->len, 2))
        return;
    CHECK_TEXT(slice_at(trace, 0, 0)->name, "layer");
    CHECK_EQUAL(slice_at(trace, 0, 0)->until, 20);
}
