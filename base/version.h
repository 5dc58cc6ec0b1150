#pragma once

#define WALLPROF_VERSION "0.1.0"
