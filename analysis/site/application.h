/* Works out whose code is the application's.
 *
 * By its name alone, that is all code outside the JDK and the well-known libraries. But the server may itself
 * be on that list, as ZooKeeper and Spark are under org.apache. We call such a product the host. Its frames
 * rank above other libraries, and below the user's code that runs inside it.
 *
 * If the user has given a regex, see profile_set_application, that alone decides. */
#pragma once

#include "analysis/site/frame_origin.h"
#include "profile/model.h"

/* Strings point into the profiles. */
struct application {
    struct regex *given;        /* or NULL */
    const char *host;           /* a function of the host, see product_length; NULL if there is none */
    bool host_has_main;         /* the host was found by its main method, and not by its threads */
    struct string_table guests; /* the products outside the list that the host calls */
};

/* Judges several profiles together, so that their call sites can be compared. False if memory is short.
 * Either way, *application must be cleared. */
bool application_find(struct application *application, const struct profile *const *profiles, size_t count);
void application_clear(struct application *application);

/* As frame_origin_of, with what is known of this application. */
enum frame_origin application_origin_of(const struct application *application, const char *function,
                                        const char *file);
