#include "base/name_words.h"

#include <string.h>

enum { MAX_WORD_LENGTH = 24 };

/* Each word has a space on both sides. A word may be in several classes. */
static const struct {
    enum word_class class;
    const char *words;
} vocabulary[] = {
    {WORD_FILLER,
     " a an the for or and until till if when while on in to from with without no not is has should do "
     "try safe safely impl internal inner private real raw timed timeout interruptibly uninterruptibly "
     "uninterruptible quietly silently unchecked throw ignore ignoring exception blocking sync new "
     "first last more some all any one each up out as at of by once again now current fully spin "
     "nano nanos milli millis ms seconds second time interval period deadline tick turn round "
     "thread worker worked condition monitor signal signalled notify notified notification wake wakeup "
     "change changes update ready empty pending incoming needed necessary can keep check bit privileged "
     "handle threads workers "},
    {WORD_WAIT, " wait await waiting park sleep pause rest idle nap doze snooze delay block "},
    {WORD_FETCH, " take poll epoll select accept receive recv dequeue next pop listen "},
    {WORD_GET, " get remove fetch find pull obtain drain "},
    {WORD_READ, " read fill refill unmarshal unmarshall deserialize decode parse ensure peek receive recv "},
    {WORD_DATA,
     " data byte bytes char line int long short boolean utf object string unsigned header headers length "
     "size buffer stream input socket begin type i var varint "},
    {WORD_ITEM,
     " task job event message msg request command cmd packet frame item element entry record runnable "
     "mail action operation op batch client session "},
    {WORD_ITEMS, " work queue queues deque mailbox inbox tasks jobs events messages requests commands "
                 "packets frames items "
                 "elements entries records runnables actions operations clients connections keys "},
    {WORD_RUN, " run call apply invoke exec execute "},
    {WORD_STEP, " process dispatch serve consume work cycle iterate iteration step pump "},
    {WORD_LOOP, " loop forever daemon "},
    {WORD_START, " main start launch boot bootstrap serve server startup "},
    {WORD_STOP,
     " shutdown shut shutting down stop stopped stopping termination terminate terminated exit quit close "
     "closed closing interrupt interrupted alive running active open started halt halted cancelled "
     "canceled continue enabled forever join "},
    {WORD_OUTPUT, " send write print println put offer submit execute enqueue publish push "},
    {WORD_RESOURCE,
     " borrow acquire lease checkout reserve allocate alloc permit permits lock slot space room capacity "
     "full free available throttle limit limiter backpressure retry reply response result ack future "
     "promise completion complete finish commit flush connect transaction upload body chunked multipart "
     "servlet fixed "},
    {WORD_REPLY, " retry reply response result ack future promise completion "},
    {WORD_CLOCK, " time millis nanos now "},
    {WORD_CONNECTION, " connection conn "},
};

static bool is_upper(char c)
{
    return c >= 'A' && c <= 'Z';
}

static bool is_lower(char c)
{
    return c >= 'a' && c <= 'z';
}

/* The length of the word at the start of name. "UTFString" begins with the word "UTF". */
static size_t word_length(const char *name, size_t length)
{
    size_t capitals = 0;
    while (capitals < length && is_upper(name[capitals]))
        capitals++;
    if (capitals > 1)
        return capitals < length && is_lower(name[capitals]) ? capitals - 1 : capitals;
    size_t end = capitals;
    while (end < length && is_lower(name[end]))
        end++;
    return end;
}

static unsigned classes_of_word(const char *word, size_t length)
{
    if (length > MAX_WORD_LENGTH)
        return WORD_UNKNOWN;
    char key[MAX_WORD_LENGTH + 3] = " ";
    for (size_t i = 0; i < length; i++)
        key[i + 1] = (char)(is_upper(word[i]) ? word[i] - 'A' + 'a' : word[i]);
    key[length + 1] = ' ';
    unsigned classes = 0;
    for (size_t i = 0; i < sizeof vocabulary / sizeof *vocabulary; i++)
        if (strstr(vocabulary[i].words, key))
            classes |= vocabulary[i].class;
    return classes ? classes : WORD_UNKNOWN;
}

unsigned name_words(const char *name, size_t length)
{
    unsigned classes = 0;
    for (size_t at = 0; at < length;) {
        size_t letters = word_length(name + at, length - at);
        if (letters > 0)
            classes |= classes_of_word(name + at, letters);
        at += letters > 0 ? letters : 1;
    }
    return classes ? classes : WORD_UNKNOWN;
}

bool words_mean_fetch(unsigned words)
{
    if (words & (WORD_RESOURCE | WORD_OUTPUT))
        return false;
    return words_say(words, WORD_FETCH) || (words_say(words, WORD_GET) && words & (WORD_ITEM | WORD_ITEMS));
}

bool words_mean_wait(unsigned words)
{
    if (!(words & WORD_WAIT) || words & (WORD_RESOURCE | WORD_OUTPUT))
        return false;
    /* In "waitUntilNextExecution" and "awaitIndexingWork", the unknown word only says which work. */
    return !(words & WORD_UNKNOWN) || words & (WORD_FETCH | WORD_ITEM | WORD_ITEMS);
}
