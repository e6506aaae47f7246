#include "events/list.h"
#include "events/parser.h"
#include "events/perf_handle.h"
#include "support/fake_sysfs.h"

#include <linux/hw_breakpoint.h>

#define CACHE(cache, operation, result)                                                            \
    (PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 |                       \
     PERF_COUNT_HW_CACHE_RESULT_##result << 16)

static struct event event;

static struct perf_event_attr parse(const char *text) {
    perfregion_error error = {0};
    if (!event_parse(text, &event, &error))
        fail_msg("%s: %s", text, error.message);
    return event_attributes(&event, 0);
}

static void expect(const char *text, uint32_t type, uint64_t config) {
    struct perf_event_attr attr = parse(text);
    if (attr.type != type || attr.config != config)
        fail_msg("%s is %u:%llx", text, attr.type, attr.config);
}

static void expect_error(const char *text, int kind, const char *words) {
    perfregion_error error = {0};
    if (event_parse(text, &event, &error) || error.kind != kind || !strstr(error.message, words))
        fail_msg("%s: kind %d: %s", text, error.kind, error.message);
}

static void expect_mistake(const char *text, const char *words) {
    expect_error(text, PERFREGION_ERROR_UNKNOWN_EVENT, words);
}

static void add_plain_cpu(void) {
    sysfs_add(PMUS "cpu/type", "4");
    sysfs_add(PMUS "cpu/format/event", "config:0-7,32-35");
    sysfs_add(PMUS "cpu/format/umask", "config:8-15");
    sysfs_add(PMUS "cpu/format/inv", "config:23");
    sysfs_add(PMUS "cpu/format/ldlat", "config1:0-15");
    sysfs_add(PMUS "cpu/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3");
}

static void generic_names_and_their_aliases(void **state) {
    (void)state;
    expect("cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
    expect("cpu-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
    expect("branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
    expect("branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES);
    expect("idle-cycles-backend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND);
    expect("ref-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES);
    expect("task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
    expect("faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
    expect("cs", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES);
    expect("major-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ);
    expect("dummy", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
    expect("r1a8", PERF_TYPE_RAW, 0x1a8);
    expect("rffffffffffffffff", PERF_TYPE_RAW, UINT64_MAX);
}

static void cache_names(void **state) {
    (void)state;
    expect("L1-dcache-loads", PERF_TYPE_HW_CACHE, CACHE(L1D, READ, ACCESS));
    expect("L1-icache-load-misses", PERF_TYPE_HW_CACHE, CACHE(L1I, READ, MISS));
    expect("l1d-misses", PERF_TYPE_HW_CACHE, CACHE(L1D, READ, MISS));
    expect("LLC-store-misses", PERF_TYPE_HW_CACHE, CACHE(LL, WRITE, MISS));
    expect("dTLB-speculative-read-refs", PERF_TYPE_HW_CACHE, CACHE(DTLB, PREFETCH, ACCESS));
    expect("branch-load-misses", PERF_TYPE_HW_CACHE, CACHE(BPU, READ, MISS));
    expect("node-prefetches", PERF_TYPE_HW_CACHE, CACHE(NODE, PREFETCH, ACCESS));
}

static void modifiers_leave_out_what_they_do_not_name(void **state) {
    (void)state;
    struct perf_event_attr attr = parse("cycles");
    assert_false(attr.exclude_user || attr.exclude_kernel || attr.exclude_hv || attr.exclude_host);
    attr = parse("cycles:u");
    assert_true(!attr.exclude_user && attr.exclude_kernel && attr.exclude_hv);
    attr = parse("r10:ukppHD");
    assert_true(!attr.exclude_user && !attr.exclude_kernel && attr.exclude_hv);
    assert_true(attr.exclude_guest && !attr.exclude_host && attr.pinned && !attr.precise_ip);
    assert_string_equal(event.name, "r10:ukppHD");
}

static void no_modifier_turns_a_count_into_zero(void **state) {
    (void)state;
    assert_false(parse("context-switches:u").exclude_kernel);
    assert_false(parse("cpu-migrations:u").exclude_kernel);
}

static void breakpoints(void **state) {
    (void)state;
    struct perf_event_attr attr = parse("mem:0x401136:xu");
    assert_int_equal(attr.type, PERF_TYPE_BREAKPOINT);
    assert_true(attr.bp_addr == 0x401136 && attr.bp_type == HW_BREAKPOINT_X);
    assert_true(attr.bp_len == sizeof(long) && attr.exclude_kernel);
    attr = parse("mem:4096/2:w:u");
    assert_true(attr.bp_addr == 4096 && attr.bp_len == 2 && attr.bp_type == HW_BREAKPOINT_W);
    assert_true(attr.exclude_kernel);
    attr = parse("mem:0x10");
    assert_true(attr.bp_len == 4 && attr.bp_type == HW_BREAKPOINT_RW && !attr.exclude_kernel);
    expect_mistake("mem:main:x", "an address like");
    expect_mistake("mem:0x10/9", "from 1 to 8");
    expect_mistake("mem:0x10:wx", "neither r nor w");
}

static void terms_are_placed_as_the_formats_say(void **state) {
    (void)state;
    add_plain_cpu();
    expect("cpu/event=0x1c0,umask=2,inv/", 4, 0x1008002c0);
    expect("cpu/config=0x1234,period=1000/", 4, 0x1234);
    expect("cpu/r1a8/", 4, 0x1a8);
    expect("cpu/instructions/", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
    expect("mem-loads", 4, 0x1cd);
    assert_int_equal(event.parts[0].config[1], 3);
    struct perf_event_attr attr = parse("cpu/mem-loads,ldlat=32,name='slow loads'/u");
    assert_true(attr.config == 0x1cd && attr.config1 == 32 && attr.exclude_kernel);
    assert_string_equal(event.name, "slow loads");
    expect_mistake("cpu/umask=0x100/", "does not fit in 'umask'");
    expect_mistake("cpu/event=lots/", "a number must follow 'event'");
    expect_mistake("cpu/event=1", "must end with '/'");
}

static void a_missing_pmu_is_no_mistake(void **state) {
    (void)state;
    expect_error("cpu/event=0xc0,name=retired/", PERFREGION_ERROR_UNSUPPORTED,
                 "no PMU named 'cpu'");
    assert_string_equal(event.name, "retired");
    assert_true(event_list_check("cpu/event=0xc0/,cycles,sched:sched_switch", NULL));
}

static void a_hybrid_cpu_gets_one_part_for_each_kind_of_core(void **state) {
    (void)state;
    sysfs_add_hybrid_cpu();
    sysfs_add(PMUS "cpu_core/format/event", "config:0-7");
    sysfs_add(PMUS "cpu_atom/format/event", "config:0-7");
    sysfs_add(PMUS "cpu_core/events/topdown-retiring", "event=0x80");
    sysfs_add(PMUS "cpu_atom/events/topdown-retiring", "event=0xc2");
    const uint64_t on_core = (uint64_t)CORE_TYPE << 32, on_atom = (uint64_t)ATOM_TYPE << 32;
    expect("instructions", PERF_TYPE_HARDWARE, on_core | PERF_COUNT_HW_INSTRUCTIONS);
    assert_int_equal(event.part_count, 2);
    assert_int_equal(event.parts[1].config[0], on_atom | PERF_COUNT_HW_INSTRUCTIONS);
    expect("rc0", CORE_TYPE, 0xc0);
    assert_true(event.parts[1].type == ATOM_TYPE && event.parts[1].config[0] == 0xc0);
    expect("topdown-retiring", CORE_TYPE, 0x80);
    assert_true(event.parts[1].type == ATOM_TYPE && event.parts[1].config[0] == 0xc2);
    expect("cpu_atom/LLC-loads/", PERF_TYPE_HW_CACHE, on_atom | CACHE(LL, READ, ACCESS));
    assert_int_equal(event.part_count, 1);
    parse("page-faults");
    assert_int_equal(event.part_count, 1);
}

static void generic_names_may_be_in_any_case(void **state) {
    (void)state;
    expect("Page-Faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
    expect("llc-LOADS", PERF_TYPE_HW_CACHE, CACHE(LL, READ, ACCESS));
}

static void tracepoints(void **state) {
    (void)state;
    expect_error("sched:sched_switch", PERFREGION_ERROR_UNSUPPORTED, "mount -t tracefs");
    sysfs_add("kernel/tracing/events/sched/sched_switch/id", "316");
    expect("sched:sched_switch", PERF_TYPE_TRACEPOINT, 316);
    expect_mistake("sched:sched_swich", "did you mean 'sched_switch'?");
    expect_mistake("shed:sched_switch", "did you mean 'sched'?");
}

/* The codes are those of Intel's manual for Skylake, which main() has libpfm4 assume. */
static void vendors_names(void **state) {
    (void)state;
#if defined(__x86_64__)
    assert_true(vendor_events_available()); /* needs the package libpfm4 */
    expect("inst_retired.any_p", PERF_TYPE_RAW, 0xc0);
    expect("MEM_LOAD_RETIRED:L3_MISS:u", PERF_TYPE_RAW, 0x20d1);
    assert_int_equal(event.modifiers, MODIFIER_USER);
#endif
    expect_mistake("MEM_LOAD_RETIRED:L9_MISS", "unknown event");
}

static void a_misspelt_name_gets_the_nearest(void **state) {
    (void)state;
    add_plain_cpu();
    expect_mistake("cylces", "did you mean 'cycles'?");
    expect_mistake("page_fault:u", "did you mean 'page-faults'?");
    expect_mistake("L1-dcache-load-mises", "did you mean 'L1-dcache-load-misses'?");
    expect_mistake("mem-lods", "did you mean 'mem-loads'?");
    expect_mistake("cpu/evnt=1/", "did you mean 'event'?");
    expect_mistake("cpuu/event=1/", "did you mean 'cpu'?");
    expect_mistake("happiness", "'perf list' shows the names");
    expect_mistake("cycles:user", "modifiers are letters");
    expect_mistake("{cycles", "one pair of braces");
    expect_mistake("r10000000000000000", "unknown event");
}

static void commas_between_slashes_do_not_end_an_event(void **state) {
    (void)state;
    static const char *const expected[] = {"mem:0x10/8:w", "cpu/event=1,umask=2/u", "cs", "a/b,c"};
    struct event_cursor cursor = {.rest = "mem:0x10/8:w,cpu/event=1,umask=2/u , cs,a/b,c"};
    for (size_t i = 0; i < sizeof expected / sizeof *expected; i++) {
        assert_true(event_list_next(&cursor));
        assert_string_equal(cursor.text, expected[i]);
    }
    assert_false(event_list_next(&cursor));
    assert_false(event_list_next(&(struct event_cursor){.rest = "none"}));
}

static int refusal_of(const char *list) {
    perfregion_error error;
    assert_false(event_list_check(list, &error));
    return error.kind;
}

static void braces_group_events_and_pass_on_their_modifiers(void **state) {
    (void)state;
    add_plain_cpu();
    static const struct {
        const char *name;
        uint32_t braces, modifiers;
    } expected[] = {{"faults", 0, 0},
                    {"cycles", 1, MODIFIER_USER},
                    {"cpu/event=1,umask=2/", 1, MODIFIER_USER},
                    {"r1:k", 2, MODIFIER_KERNEL},
                    {"mem:0x10/8", 2, 0},
                    {"r2", 0, 0}};
    struct event_cursor cursor = {
        .rest = "faults,{cycles,cpu/event=1,umask=2/}:u, { r1:k , mem:0x10/8 } ,r2"};
    for (size_t i = 0; i < sizeof expected / sizeof *expected; i++) {
        assert_true(event_list_next(&cursor) && event_list_parse(&cursor, &event, NULL));
        assert_string_equal(event.name, expected[i].name);
        assert_int_equal(event.braces, expected[i].braces);
        assert_int_equal(event.modifiers, expected[i].modifiers);
    }
    assert_false(event_list_next(&cursor));
    static const char *const bad[] = {
        "{}", "{cs", "cs}", "{cs,}", "{{cs}}", "{cs,{faults}}", "{cs}faults", "{cs}:z", "{cs}{r1}"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_int_equal(refusal_of(bad[i]), PERFREGION_ERROR_UNKNOWN_EVENT);
}

static void an_alias_brings_its_scale_and_unit(void **state) {
    (void)state;
    add_plain_cpu();
    sysfs_add(PMUS "cpu/events/mem-loads.scale", "6.103515625e-5");
    sysfs_add(PMUS "cpu/events/mem-loads.unit", "MiB");
    parse("cpu/mem-loads/");
    assert_true(event.scale == 1.0 / 16384);
    assert_string_equal(event.unit, "MiB");
    parse("cpu/event=0xcd/");
    assert_true(event.scale == 0 && !*event.unit);
}

static void a_flag_without_a_name_lands_on_the_kernels_bit(void **state) {
    (void)state;
    struct perf_event_attr by_number = {0}, by_name = {0};
    perf_attr_inherit_threads_only(&by_number, true);
    by_name.inherit_thread = 1;
    assert_memory_equal(&by_number, &by_name, sizeof by_name);
}

static void lists_are_checked_whole(void **state) {
    (void)state;
    assert_true(event_list_check(NULL, NULL));
    assert_true(event_list_check("none", NULL));
    assert_true(event_list_check(DEFAULT_EVENTS, NULL));
    static const char *const bad[] = {"",        "cs,",   ",cs",          "cs,none",
                                      "none,cs", "cs,cs", "cs,task-clok", ",none"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_false(event_list_check(bad[i], NULL));
    const char *seventeen = "r0,r1,r2,r3,r4,r5,r6,r7,r8,r9,ra,rb,rc,rd,re,rf,r10";
    assert_int_equal(refusal_of(seventeen), PERFREGION_ERROR_NO_ROOM);
    assert_true(event_list_check(seventeen + strlen("r0,"), NULL));
    char long_name[1000] = "r";
    memset(long_name + 1, '0', sizeof long_name - 2);
    assert_int_equal(refusal_of(long_name), PERFREGION_ERROR_UNKNOWN_EVENT);
}

int main(void) {
    setenv("LIBPFM_FORCE_PMU", "skl", 1);
    const struct CMUnitTest tests[] = {
        SYSFS_TEST(generic_names_and_their_aliases),
        SYSFS_TEST(cache_names),
        SYSFS_TEST(modifiers_leave_out_what_they_do_not_name),
        SYSFS_TEST(no_modifier_turns_a_count_into_zero),
        SYSFS_TEST(breakpoints),
        SYSFS_TEST(terms_are_placed_as_the_formats_say),
        SYSFS_TEST(a_missing_pmu_is_no_mistake),
        SYSFS_TEST(a_hybrid_cpu_gets_one_part_for_each_kind_of_core),
        SYSFS_TEST(generic_names_may_be_in_any_case),
        SYSFS_TEST(tracepoints),
        SYSFS_TEST(vendors_names),
        SYSFS_TEST(a_misspelt_name_gets_the_nearest),
        SYSFS_TEST(commas_between_slashes_do_not_end_an_event),
        SYSFS_TEST(braces_group_events_and_pass_on_their_modifiers),
        SYSFS_TEST(an_alias_brings_its_scale_and_unit),
        SYSFS_TEST(a_flag_without_a_name_lands_on_the_kernels_bit),
        SYSFS_TEST(lists_are_checked_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
