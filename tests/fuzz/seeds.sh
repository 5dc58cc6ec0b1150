#!/usr/bin/env bash
# Makes the first inputs of each fuzz target, in FOLDER/TARGET. Run it from the top of the tree.
set -euo pipefail
top=$PWD
mkdir -p "$1"/{options,text,collapsed,pprof,symbols,unwind,replies,http}
cd "$1"

# A file for each text, with its backslash escapes expanded.
seeds() {
    local target=$1 text number=0
    for text in "${@:2}"; do
        printf '%b' "$text" >"$target/seed-$number"
        number=$((number + 1))
    done
}

seeds options 'start,name=a,filter=^w-\\d{1,3},skip=(?i)x,interval=1.5ms,duration=30,file=a\\,b-%p-%t.pb.gz' \
    'loop=1m,keep=1h,file=%n.html,file=%%.txt,threads,group=(a)-,busy=off,idle=a,idle=[b,c],owners=on' \
    'virtual=off,native,depth=64,memlimit=1.5m,signal=27,log=l,reply=r,format=collapsed,filter=*-exec-*' \
    'dump,last=5000000us,file=a.folded' 'stop\0file=a,b\0format=summary\0' 'status'
seeds text 'plain\n' '\xc0\x80\xc2\x85\xe2\x82\xac' '\xed\xa0\xbd\xed\xb8\x80\xf0\x9f\x98\x80'
seeds collapsed '\xef\xbb\xbf[p q];a b;c 2\r\n# remark\n[p];[overflow] 4\n[q];[unknown: x] 1\n' \
    '[w-1 tid=7];java/lang/Thread.run_[j];a/B\x24\x24Lambda\x2412.0x00007f01.run_[i];a/b.c_[0];read_[k] 1\n' \
    '[w-2];java/util/concurrent/ThreadPoolExecutor.getTask;sun/misc/Unsafe.park 3\na;java/lang/Thread.sleep 1'
printf '%s\n' "[CPU-1];[SCHED_OTHER];[qtp1450495309-7 tid=7];java/lang/Thread.run()V:840_[0];libc.so.6\`read@@G_2 20000000" \
    '[GC Thread#0 tid=8];thread_native_entry(Thread*);sem_wait 10000000' >collapsed/totals
printf '%s\n' 'a 1 2' 'b;c 3 4' >collapsed/two-columns
printf '%s\n' "[IPC handler 3 on port 8020 tid=1];jdk/proxy2/\$Proxy4.a;a\$fn__12.invoke;Unsafe.park 1.0" \
    "[c-[fe80::1]:40000@7d950a72 tid=2];A\$ByteBuddy\$xQzTkLmP.a;A\$\$SpringCGLIB\$\$0.a 2" \
    '[j-3f2b8c1e-9d4a-4e6b-8a7c-5d1e0f9b2c47 (1/2) 10.0.0.7 tid=3];a 1' >collapsed/names
printf '[pool-%d-thread-1 tid=1];a 1\n' {1..10} >collapsed/small-pools
# Another tool's pprof: a count of samples, no period, and the thread in a label.
seeds pprof '\x0a\x04\x08\x01\x10\x02\x12\x0b\x0a\x01\x01\x10\x03\x1a\x04\x08\x03\x10\x04'\
'\x22\x06\x08\x01\x22\x02\x08\x01\x2a\x04\x08\x01\x10\x05'\
'\x32\x00\x32\x03cpu\x32\x05count\x32\x06thread\x32\x0b[w-1 tid=7]\x32\x14java/lang/Thread.run'
seeds replies '0\nreturn code: -1\n' '0\n-1\n' '-1\nlibwallprof.so was not loaded.\n' \
    '-1\nUse -XX:+EnableDynamicAgentLoading' \
    '\x01\0\0\0\0\0\0\0x\xfe\x03\0\0\0\0\0\0\0\xfe\x02\0\0\0\x01\0\0\0error: no\nrecording'
seeds http 'GET /debug/pprof/wall?seconds=5&filter=%5Ea+b&interval=20ms&format=html HTTP/1.1\r\nHost: h\r\n\r\n' \
    '\r\nGET http://h/a?seconds=1&seconds=1 HTTP/1.0\n\n' 'POST / HTTP/1.1\r\n\r\nbody' \
    "GET / HTTP/1.1\r\nA: $(printf '%016350d' 0)\r\n\r\n"

# Only the small recordings, which are quick to mutate.
(cd pprof && CK_VERBOSITY=silent "$top/build/fuzz/seed-profiles")
cp "$top"/tests/cli/files/*.pb.gz pprof
mv pprof/*.folded collapsed
gzip -f collapsed/1.folded
gunzip -f pprof/*.gz
find pprof collapsed -name '[0-9]*.*' -size +3k -delete

for style in gnu sysv; do
    "${CC:-cc}" -O2 -D_GNU_SOURCE -I"$top" -fPIC -shared -nostdlib -fexceptions -o "symbols/seed-$style" \
        -Dtext_printable=_ZN4text9printableEPc "$top/base/text.c" \
        -Wl,--hash-style=$style,-z,noseparate-code,-z,norelro,-z,max-page-size=16
done
objcopy -O binary -j .eh_frame_hdr -j .eh_frame symbols/seed-gnu unwind/seed
