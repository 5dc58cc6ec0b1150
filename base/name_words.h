/* What the words in the name of a method or class say about it. "waitForNextTask" has the words wait, for,
 * next and task. This is a vocabulary of English as programmers use it; it names no library. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum word_class {
    WORD_UNKNOWN = 1 << 0,     /* not in the vocabulary, as "price" in "waitForPrice" */
    WORD_FILLER = 1 << 1,      /* "for", "internal", "nanos" */
    WORD_WAIT = 1 << 2,        /* "await", "sleep" */
    WORD_FETCH = 1 << 3,       /* "take", "accept": gets the next input, and may wait for it */
    WORD_GET = 1 << 4,         /* "get", "remove": fetches only if another word says what, as in "getTask" */
    WORD_READ = 1 << 5,        /* "read", "decode" */
    WORD_DATA = 1 << 6,        /* "line", "header": what is read */
    WORD_ITEM = 1 << 7,        /* "task", "message": one piece of work */
    WORD_ITEMS = 1 << 8,       /* "queue", "tasks" */
    WORD_RUN = 1 << 9,         /* "run", "invoke": calls other code */
    WORD_STEP = 1 << 10,       /* "process", "dispatch": what a loop does in each round */
    WORD_LOOP = 1 << 11,       /* "loop", "forever" */
    WORD_START = 1 << 12,      /* "main", "start" */
    WORD_STOP = 1 << 13,       /* "shutdown", "running": whether a service is to go on */
    WORD_OUTPUT = 1 << 14,     /* "send", "submit" */
    WORD_RESOURCE = 1 << 15,   /* "borrow", "reply", "space": what a task waits for */
    WORD_CLOCK = 1 << 16,      /* "time", "millis" */
    WORD_CONNECTION = 1 << 17, /* a resource to a client, but work to a server */
    WORD_REPLY = 1 << 18,      /* "reply", "ack": those of WORD_RESOURCE that answer a request */
};

/* The classes of all the name's words. Words end at a capital letter, and at anything that is no letter. A
 * name without letters is WORD_UNKNOWN. */
unsigned name_words(const char *name, size_t length);

/* Whether the name has a word of these classes, and no unknown word. */
static inline bool words_say(unsigned words, unsigned classes)
{
    return words & classes && !(words & WORD_UNKNOWN);
}

/* Whether a method with these words gets the next input: "take", "pollFirst", "getTask". */
bool words_mean_fetch(unsigned words);

/* Whether it only waits: "sleepQuietly", "waitForWork", but not "waitForPrice" or "awaitReply". */
bool words_mean_wait(unsigned words);
