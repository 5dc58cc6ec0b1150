#include "base/generated_name.h"

#include <stdlib.h>

#include "tests/unit/support/fixtures.h"

static const struct {
    const char *name;
    const char *stable; /* NULL if the name stays */
} names[] = {
    /* Names that a person or a compiler gave */
    {"App$1.run", NULL},
    {"App.lambda$main$0", NULL},
    {"App.access$000", NULL},
    {"java.util.Base64$Decoder.decode0", NULL},
    {"app.Client$Proxy2.send", NULL},
    {"app.Script1.run", NULL},
    {"app.V20240101120000__AddIndex.migrate", NULL},
    {"app.Task.$anonfun$run$12", NULL},
    {"app.MainKt$main$1$2.invokeSuspend", NULL},
    {"sun.security.ec.Curve25519.add", NULL},
    {"GeneratedClass$GeneratedIteratorForCodegenStage1.processNext", NULL},
    /* The JDK */
    {"App$$Lambda$12.1831932724.run", "App$$Lambda.run"},
    {"App$$Lambda$3.1234.run", "App$$Lambda.run"},
    {"App$$Lambda$12.0x0000000800060840.run", "App$$Lambda.run"},
    {"App$$Lambda$12+0x00007f01a4000a00", "App$$Lambda"},
    {"App$$Lambda.0x00007f01a4000a00.run", "App$$Lambda.run"},
    {"App$$Lambda$8+0x00007f01a4000a00.111111.run", "App$$Lambda.run"},
    {"App$$Lambda$7.00000000A83C4F20.run", "App$$Lambda.run"},
    {"App$$Lambda$lambda$go$2$111111.0x0000000000001000.run", "App$$Lambda$lambda$go$2.run"},
    {"java.lang.invoke.LambdaForm$DMH.111111.invokeStatic", "java.lang.invoke.LambdaForm$DMH.invokeStatic"},
    {"java.lang.invoke.LambdaForm$MH012+0x00007f01a4000c00.invoke", "java.lang.invoke.LambdaForm$MH.invoke"},
    {"App$$TypeSwitch+0x00007f01a4000c00.typeSwitch", "App$$TypeSwitch.typeSwitch"},
    {"jdk.proxy2.$Proxy45.find", "jdk.proxy.$Proxy.find"},
    {"com.sun.proxy.$Proxy7.find", "com.sun.proxy.$Proxy.find"},
    {"$Proxy0.find", "$Proxy.find"},
    {"jdk.MHProxy3.Runnable+0x00007f01a4000c00.run", "jdk.MHProxy.Runnable.run"},
    {"sun.reflect.GeneratedMethodAccessor15.invoke", "sun.reflect.GeneratedMethodAccessor.invoke"},
    {"GeneratedSerializationConstructorAccessor6.newInstance",
     "GeneratedSerializationConstructorAccessor.newInstance"},
    /* Bytecode libraries and containers */
    {"a.B$$EnhancerByCGLIB$$9f3a1c2e_2.CGLIB$find$3", "a.B$$EnhancerByCGLIB.CGLIB$find"},
    {"a.B$$EnhancerBySpringCGLIB$$a1b2$$FastClassBySpringCGLIB$$c3.invoke",
     "a.B$$EnhancerBySpringCGLIB$$FastClassBySpringCGLIB.invoke"},
    {"a.B$$SpringCGLIB$$0.find", "a.B$$SpringCGLIB.find"},
    {"a.B$$SpringCGLIB$$FastClass$$1.invoke", "a.B$$SpringCGLIB$$FastClass.invoke"},
    {"a.B$$EnhancerByGuice$$12345678.find", "a.B$$EnhancerByGuice.find"},
    {"a.B$ByteBuddy$xQzTkLmP$auxiliary$a1B2c3D4.call", "a.B$ByteBuddy$auxiliary.call"},
    {"a.B.find$original$Zq81mPxa$accessor$k9LmN2pQ", "a.B.find$original$accessor"},
    {"a.B$MockitoMock$40712.find", "a.B$MockitoMock.find"},
    {"a.B$HibernateProxy$Hs7Kd0qW.getName", "a.B$HibernateProxy.getName"},
    {"a.B_$$_jvst3fa_1c._d12find", "a.B_$$_jvst._dfind"},
    {"a.B$1269202896$Proxy$_$$_WeldClientProxy.find", "a.B$Proxy$_$$_WeldClientProxy.find"},
    {"a.B$$$view12.find", "a.B$$$view.find"},
    {"a.B_Subclass$$function$$4.apply", "a.B_Subclass$$function.apply"},
    {"a.B$quarkusrestinvoker$get_0123456789abcdef0123456789abcdef01234567.invoke",
     "a.B$quarkusrestinvoker$get.invoke"},
    {"a.B_Accessor_x8k2mq.getProperty", "a.B_Accessor.getProperty"},
    {"com.alibaba.fastjson2.writer.OWG_1_3_User.write", "com.alibaba.fastjson2.writer.OWG_User.write"},
    {"StreamExecCalc$123.processElement", "StreamExecCalc.processElement"},
    {"io.trino.$gen.PageFilter_20260131_235959_78.filter", "io.trino.$gen.PageFilter.filter"},
    {"org.apache.derby.exe.ac89e800c0x01a2xc300xb7aex000017668ed80.e0", "org.apache.derby.exe.ac.e0"},
    /* Other languages */
    {"Script12$_run_closure1.doCall", "Script$_run_closure1.doCall"},
    {"script17000000000001234.run", "script.run"},
    {"app.core$handler$fn__1234$fn__1235.invoke", "app.core$handler$fn$fn.invoke"},
    {"user$eval140$reify__141.run", "user$eval$reify.run"},
    {"app.proxy$java.lang.Thread$ff19274a.run", "app.proxy$java.lang.Thread.run"},
    {"$line14.$read$$iw.work", "$line.$read$$iw.work"},
    {"app.runner.RUBY$method$execute$7", "app.runner.RUBY$method$execute"},
    {"org.python.pycode._pyx12.f$0", "org.python.pycode._pyx.f$0"},
    {"jdk.nashorn.internal.scripts.Script$Recompilation$24$535A$app.get",
     "jdk.nashorn.internal.scripts.Script$Recompilation$535A$app.get"},
    {"org.mozilla.javascript.gen.app_js_3._c_get_1", "org.mozilla.javascript.gen.app_js._c_get_1"},
};

START_TEST(generated_names_lose_their_ids)
{
    const char *stable = names[_i].stable ? names[_i].stable : names[_i].name;
    char *name = strdup(names[_i].name);
    generated_name_stabilize(name);
    ck_assert_str_eq(name, stable);
    generated_name_stabilize(name); /* as when a recording is read again */
    ck_assert_str_eq(name, stable);
    free(name);
}
END_TEST

static Suite *generated_name_suite(void)
{
    TCase *tests = tcase_create("generated_name");
    tcase_add_loop_test(tests, generated_names_lose_their_ids, 0, COUNT_OF(names));
    Suite *suite = suite_create("generated_name");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(generated_name_suite);
}
