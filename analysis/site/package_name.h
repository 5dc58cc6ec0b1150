/* Takes apart the name of a Java method, such as "org.apache.spark.rdd.RDD.collect". */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The length of the start of the package that names the product: "org.apache.spark", "com.acme" or "kafka". 0
 * for a class without a package. */
size_t product_length(const char *function);

bool is_same_product(const char *function, const char *other);

/* A nested class counts as its outer class. */
bool is_same_class(const char *function, const char *other);

/* Whether the methods have the same name, whatever their classes. */
bool is_same_method_name(const char *function, const char *other);
