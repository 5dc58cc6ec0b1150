#include "options/options.h"

#include <stdlib.h>

#include "base/clock.h"
#include "tests/unit/support/fixtures.h"

static struct options options;
static struct error err;

static void parse(const char *text)
{
    options_clear(&options);
    ck_assert_msg(options_parse(&options, text, &err), "%s", err.message);
}

START_TEST(nothing_means_the_defaults)
{
    parse(NULL);
    ck_assert_str_eq(options.text, "");
    ck_assert_int_eq(options.action, ACTION_START);
    ck_assert_int_eq(options.interval_ns, 10 * NS_PER_MS);
    ck_assert_int_eq(options.duration_ns, 0);
    ck_assert_uint_eq(options.depth, 2048);
    ck_assert_uint_eq(options.memlimit_bytes, 64 << 20);
    ck_assert_uint_eq(options.file_count, 1);
    ck_assert_str_eq(options.files[0].pattern, "wallprof-%p-%t.pb.gz");
    ck_assert_int_eq(options.files[0].format, FORMAT_PPROF);
    ck_assert(!options.threads && !options.signal && !options.filter && !options.log && !options.reply);
}
END_TEST

START_TEST(every_option_is_read)
{
    parse("filter=a=b,skip=c,,group=(d),interval=1500us,duration=1.5,threads,depth=65536,memlimit=1.5M,"
          "signal=64,log=l\xff,reply=r\\,s,start,");
    ck_assert_str_eq(options.filter, "a=b");
    ck_assert_str_eq(options.skip, "c");
    ck_assert_str_eq(options.group, "(d)");
    ck_assert_int_eq(options.interval_ns, 1500 * NS_PER_US);
    ck_assert_int_eq(options.duration_ns, 1500 * NS_PER_MS);
    ck_assert(options.threads);
    ck_assert_uint_eq(options.depth, 65536);
    ck_assert_uint_eq(options.memlimit_bytes, 3 << 19);
    ck_assert_int_eq(options.signal, 64);
    ck_assert_str_eq(options.log, "l\xff");
    ck_assert_str_eq(options.reply, "r,s");
    assert_contains(options.text, "log=l" REPLACEMENT ",");
}
END_TEST

START_TEST(the_limits_themselves_are_allowed)
{
    parse("interval=1ms,duration=0.001,depth=1,memlimit=65536,signal=34,threads=off");
    ck_assert_int_eq(options.duration_ns, options.interval_ns);
    ck_assert(!options.threads);
    parse("interval=60m,duration=87600h,memlimit=4g,signal=27,threads=on");
    ck_assert_int_eq(options.interval_ns, 3600 * NS_PER_S);
    ck_assert_uint_eq(options.memlimit_bytes, UINT64_C(4) << 30);
    ck_assert(options.threads);
}
END_TEST

START_TEST(formats_follow_the_ending_unless_given)
{
    parse("dump,file=a.pb.gz,file=b.pprof,file=c.collapsed,file=d.folded");
    ck_assert_int_eq(options.action, ACTION_DUMP);
    ck_assert_uint_eq(options.file_count, 4);
    for (int i = 0; i < 4; i++)
        ck_assert_int_eq(options.files[i].format, i < 2 ? FORMAT_PPROF : FORMAT_COLLAPSED);
    parse("file=a.pb.gz,format=collapsed,file=b");
    ck_assert(options.files[0].format == FORMAT_COLLAPSED && options.files[1].format == FORMAT_COLLAPSED);
    parse("format=collapsed");
    ck_assert_str_eq(options.files[0].pattern, "wallprof-%p-%t.collapsed");
    parse("reply=r,stop");
    ck_assert_int_eq(options.action, ACTION_STOP);
    ck_assert_uint_eq(options.file_count, 0);
}
END_TEST

static const struct {
    const char *text;
    const char *filter;
} commas[] = {
    {"filter=w-\\d{1,3},threads", "w-\\d{1,3}"},
    {"filter=(a,(b,c),d),threads", "(a,(b,c),d)"},
    {"filter=[,(],threads,skip=(x)", "[,(]"},
    {"filter=[^],],threads", "[^],]"},
    {"filter=[[:alpha:],],threads", "[[:alpha:],]"},
    {"filter=([)],a),threads", "([)],a)"},
    {"filter=a\\,b{1\\,2},threads", "a,b{1,2}"},
    {"filter=\\(,threads,skip=\\)", "\\("},
    {"filter=a\\\\,threads", "a\\\\"},
    {"filter=(\\\\,),threads", "(\\\\,)"},
    {"filter=\\Q(,\\E,threads,skip=(x)", "\\Q(,\\E"},
    {"filter=a{,threads", "a{"},
    {"file=(.pprof,threads,filter=[)]", "[)]"},
};

START_TEST(a_regex_keeps_its_commas)
{
    parse(commas[_i].text);
    ck_assert_str_eq(options.filter, commas[_i].filter);
    ck_assert(options.threads);
}
END_TEST

static const struct {
    const char *text;
    const char *message;
} mistakes[] = {
    {"fitler=x", "unknown option 'fitler'; the nearest is 'filter'"},
    {"THREADS", "the nearest is 'threads'"},
    {"dur=1s", "the nearest is 'duration'"},
    {"=x", "unknown option ''"},
    {"stpo,depth=0", "the nearest is 'stop'"},
    {"start=now", "start takes no value"},
    {"start,stop", "start and stop are both actions"},
    {"dump,dump", "dump is given twice"},
    {"threads,threads=off", "threads is given twice"},
    {"skip=a,skip=b", "skip is given twice; give it once, and join regexes with |"},
    {"start,filter", "filter needs a value, as in filter=REGEX (jcmd cuts"},
    {"file=,threads", "file needs a value"},
    {"threads=yes", "use threads, threads=on or threads=off"},
    {"threads=", "use threads, threads=on or threads=off"},
    {"filter=ab(c", "filter=ab(c is not a valid regex: missing closing parenthesis at offset 4"},
    {"skip=*-exec-*", "skip=*-exec-* is not a valid regex"},
    {"filter=(a\\", "at offset 3"},
    {"filter=\xff", "UTF-8 error"},
    {"group=(\\C)", "group=(\\C) is not a valid regex"},
    {"group=pool", "group=pool has no capture"},
    {"interval=10", "interval=10 needs a unit"},
    {"interval=10sec", "interval=10sec is not a time"},
    {"interval=ms", "is not a time"},
    {"interval=-1s", "is not a time"},
    {"interval=1.s", "is not a time"},
    {"interval=999.9us", "too short; use 1ms or more"},
    {"interval=3600.001s", "too long; use 1h or less"},
    {"interval=18446744073709551626ms", "too long"},
    {"duration=1e3", "duration=1e3 is not a time"},
    {"duration=0", "shorter than the interval; use 10ms or more"},
    {"duration=1,interval=2s", "shorter than the interval; use 2000ms or more"},
    {"duration=87601h", "too long"},
    {"duration=18446744074", "too long"},
    {"depth=0", "from 1 to 65536"},
    {"depth=65537", "from 1 to 65536"},
    {"depth=4294967297", "from 1 to 65536"},
    {"depth=1.5", "whole number"},
    {"memlimit=64", "too small; use 64k or more"},
    {"memlimit=4097m", "too large; use 4g or less"},
    {"memlimit=17179869185g", "too large"},
    {"memlimit=1t", "memlimit=1t is not a size"},
    {"signal=0", "use 10, 14, 16, 23, 26 to 30, or 34 to 64 except 62"},
    {"signal=11", "signal=11 is not"},
    {"signal=12", "signal=12 is not"},
    {"signal=33", "signal=33 is not"},
    {"signal=62", "signal=62 is not"},
    {"signal=65", "signal=65 is not"},
    {"signal=SIGPROF", "not a signal number"},
    {"format=colapsed", "unknown format 'colapsed'; the nearest is 'collapsed'"},
    {"file=a.gz", "choose a format: pprof (.pb.gz, .pprof), collapsed (.collapsed, .folded)"},
    {"file=a%d.pprof", "file=a%d.pprof has an unknown % at offset 1"},
    {"format=pprof,file=a%", "unknown % at offset 1"},
    {"stop,filter=a", "stop does not take filter"},
    {"log=l,dump", "dump does not take log"},
    {"status,file=a.pprof", "status does not take file"},
    {"dump,format=pprof", "dump takes format only with file"},
};

START_TEST(a_mistake_is_explained)
{
    ck_assert_msg(!options_parse(&options, mistakes[_i].text, &err), "%s passed", mistakes[_i].text);
    assert_contains(err.message, mistakes[_i].message);
    options_clear(&options);
}
END_TEST

START_TEST(reply_and_log_are_found_after_a_mistake)
{
    char *text = repeated(mistakes[_i].text, 1, ",,reply=r,log=l");
    ck_assert(!options_parse(&options, text, &err));
    ck_assert_pstr_eq(options.reply, "r");
    ck_assert_pstr_eq(options.log, "l");
    ck_assert_ptr_null(strstr(err.message, "jcmd"));
    options_clear(&options);
    free(text);
}
END_TEST

START_TEST(sixteen_files_are_the_most)
{
    char *text = repeated("file=a.pprof,", MAX_FILES + 1, "");
    parse(strchr(text, ','));
    ck_assert_uint_eq(options.file_count, MAX_FILES);
    options_clear(&options);
    ck_assert(!options_parse(&options, text, &err));
    assert_contains(err.message, "at most 16 files");
    free(text);
}
END_TEST

START_TEST(only_sampling_options_change_the_hash)
{
    const char *const own_sampler[] = {"interval=5ms", "depth=9",       "native",
                                       "owners=off",   "virtual=off",   "group=(a)",
                                       "idle=a",       "idle=a,idle=b", "idle=(a)"};
    uint64_t hashes[COUNT_OF(own_sampler) + 1];
    parse("");
    hashes[0] = options_hash_of_sampling(&options);
    for (int i = 0; i < (int)COUNT_OF(own_sampler); i++) {
        parse(own_sampler[i]);
        hashes[i + 1] = options_hash_of_sampling(&options);
        for (int j = 0; j <= i; j++)
            ck_assert_uint_ne(hashes[i + 1], hashes[j]);
    }
    parse("name=a,filter=a,skip=b,duration=1,keep=1,file=a.txt,threads,busy,memlimit=1m,signal=34,log=l,"
          "reply=r");
    ck_assert_uint_eq(options_hash_of_sampling(&options), hashes[0]);
}
END_TEST

START_TEST(a_dash_is_stdout_only_in_a_list_from_the_command)
{
    const char list[] = "dump\0file=a.txt\0file=-";
    ck_assert_msg(options_parse_list(&options, list, sizeof list, &err), "%s", err.message);
    ck_assert(!options.files[0].is_stdout && options.files[1].is_stdout);
    ck_assert_int_eq(options.files[1].format, FORMAT_PPROF);
    parse("file=-,format=summary");
    ck_assert(!options.files[0].is_stdout);
}
END_TEST

START_TEST(a_pattern_is_expanded_in_local_time)
{
    setenv("TZ", "UTC-1", true);
    tzset();
    char *path = file_pattern_expand("a/%p-%t-%%p", 4242, 1700000000 * NS_PER_S, &err);
    ck_assert_str_eq(path, "a/4242-20231114-231320-%p");
    free(path);
}
END_TEST

static Suite *options_suite(void)
{
    TCase *tests = tcase_create("options");
    tcase_add_test(tests, nothing_means_the_defaults);
    tcase_add_test(tests, every_option_is_read);
    tcase_add_test(tests, the_limits_themselves_are_allowed);
    tcase_add_test(tests, formats_follow_the_ending_unless_given);
    tcase_add_loop_test(tests, a_regex_keeps_its_commas, 0, COUNT_OF(commas));
    tcase_add_loop_test(tests, a_mistake_is_explained, 0, COUNT_OF(mistakes));
    tcase_add_loop_test(tests, reply_and_log_are_found_after_a_mistake, 0, COUNT_OF(mistakes));
    tcase_add_test(tests, sixteen_files_are_the_most);
    tcase_add_test(tests, only_sampling_options_change_the_hash);
    tcase_add_test(tests, a_dash_is_stdout_only_in_a_list_from_the_command);
    tcase_add_test(tests, a_pattern_is_expanded_in_local_time);
    Suite *suite = suite_create("options");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(options_suite);
}
