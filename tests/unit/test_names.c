#include "analyzer/base/memory.h"
#include "analyzer/base/names.h"
#include "analyzer/base/text.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static void assert_and_free(char *text, const char *expected)
{
    assert_string_equal(text, expected);
    free(text);
}

static void assert_shortened(char *const *names, const char *const *expected, size_t count)
{
    char **short_names = names_shorten(names, count);

    for (size_t i = 0; i < count; i++)
        assert_and_free(short_names[i], expected[i]);
    free(short_names);
}

static void assert_short_name(char *name, const char *expected)
{
    assert_shortened(&name, &expected, 1);
}

static void only_cpp_symbols_are_demangled(void **state)
{
    (void)state;
    assert_and_free(name_demangle("_Z3addPfi"), "add(float*, int)");
    assert_and_free(name_demangle("f"), "f");
    assert_and_free(name_demangle("_Zbroken"), "_Zbroken");
}

static void signatures_keep_what_says_most(void **state)
{
    (void)state;
    assert_short_name("add(float*, int)", "add");
    assert_short_name("void ns::(anonymous namespace)::tile<16, ns::pair<int> >(int)",
                      "tile<16, pair<int>>");
    assert_short_name("void ns::each_element<4, ns::BinaryFunctor<float, float, ops::MulFunctor<"
                      "float> >, std::array<char*, 3ul> >(int, float)",
                      "each_element<MulFunctor>");
    assert_short_name(
        "void apply<copy_op(Iter&)::{lambda()#3}::operator()() const::{lambda()#1}>()",
        "apply<copy_op>");
}

static void other_names_stay_as_they_are(void **state)
{
    (void)state;
    assert_short_name("Memcpy HtoD (Pageable -> Device)", "Memcpy HtoD (Pageable -> Device)");
    assert_short_name("open(", "open(");
    assert_short_name("", "(unnamed)");
    assert_short_name("xääääääääääääääääääääääääääää", "xääääääääääääääääääääääää…");
}

static void different_kernels_get_different_names(void **state)
{
    (void)state;
    assert_shortened((char *[]){"add(float*)", "add(double*)", "add(float*)", "mul(int)"},
                     (const char *[]){"add [float]", "add [double]", "add [float]", "mul"}, 4);
    assert_shortened((char *[]){"f(int*)", "f(int&)", "f #1"},
                     (const char *[]){"f #2", "f #1 #2", "f #1 #1"}, 3);
    assert_shortened((char *[]){"\x01", "\\x01"}, (const char *[]){"\\x01", "\\x01 [x01]"}, 2);
}

static void bad_bytes_and_controls_are_spelled_out(void **state)
{
    (void)state;
    assert_and_free(text_printable("größe 核\t\x7f"), "größe 核\\x09\\x7f");
    assert_and_free(text_printable("\xc2\x9b"), "\\xc2\\x9b");
    assert_and_free(text_valid_utf8("\t\xc0\xaf"), "\t\\xc0\\xaf");               /* overlong */
    assert_and_free(text_valid_utf8("\xed\xa0\x80"), "\\xed\\xa0\\x80");          /* a surrogate */
    assert_and_free(text_valid_utf8("\xf4\x90\x80\x80"), "\\xf4\\x90\\x80\\x80"); /* too high */
    assert_and_free(text_valid_utf8("\xe2\x82"), "\\xe2\\x82");                   /* cut short */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_cpp_symbols_are_demangled),
        cmocka_unit_test(signatures_keep_what_says_most),
        cmocka_unit_test(other_names_stay_as_they_are),
        cmocka_unit_test(different_kernels_get_different_names),
        cmocka_unit_test(bad_bytes_and_controls_are_spelled_out),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
