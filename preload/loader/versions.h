/* glibc 2.34 moved these functions into libc.so.6, and gave them new default versions. A library
 * that asked for those would stop every program on an older system from starting, so heaptag asks
 * for the first versions, which are the same functions. Include this where one is called. */
#pragma once

#include "tagger/cpu/cpu.h"

GLIBC_VERSION(dladdr1, dladdr1, GLIBC_2_3_3);
GLIBC_VERSION(pthread_attr_getguardsize, pthread_attr_getguardsize, GLIBC_FIRST);
GLIBC_VERSION(pthread_attr_getstack, pthread_attr_getstack, GLIBC_FIRST);
GLIBC_VERSION(pthread_attr_getstacksize, pthread_attr_getstacksize, GLIBC_FIRST);
GLIBC_VERSION(pthread_key_create, pthread_key_create, GLIBC_FIRST);
GLIBC_VERSION(pthread_key_delete, pthread_key_delete, GLIBC_FIRST);
GLIBC_VERSION(pthread_mutexattr_init, pthread_mutexattr_init, GLIBC_FIRST);
GLIBC_VERSION(pthread_mutexattr_setrobust, pthread_mutexattr_setrobust, GLIBC_2_12);
GLIBC_VERSION(pthread_setspecific, pthread_setspecific, GLIBC_FIRST);
