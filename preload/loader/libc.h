/* The prototypes of all that heaptag wraps in libc. Those that some glibc's headers lack are
 * written out, and the compiler compares them with the headers that have them. A wrapper of a
 * function that the running glibc lacks is withdrawn (preload/loader/withdraw.h). */
#pragma once

#include <dirent.h>
#include <fcntl.h>
#include <grp.h>
#include <malloc.h>
#include <netdb.h>
#include <poll.h>
#include <pthread.h>
#include <pwd.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

__BEGIN_DECLS

/* From glibc 2.30. */
int pthread_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clock,
                            const struct timespec *until) __THROWNL;
int pthread_rwlock_clockrdlock(pthread_rwlock_t *lock, clockid_t clock,
                               const struct timespec *until) __THROWNL;
int pthread_rwlock_clockwrlock(pthread_rwlock_t *lock, clockid_t clock,
                               const struct timespec *until) __THROWNL;
int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock,
                           const struct timespec *until);
int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *until);

/* Until glibc 2.33, the headers turned stat and mknod into these. */
int __xstat(int version, const char *path, struct stat *status) __THROW;
int __xstat64(int version, const char *path, struct stat64 *status) __THROW;
int __lxstat(int version, const char *path, struct stat *status) __THROW;
int __lxstat64(int version, const char *path, struct stat64 *status) __THROW;
int __fxstat(int version, int file, struct stat *status) __THROW;
int __fxstat64(int version, int file, struct stat64 *status) __THROW;
int __fxstatat(int version, int folder, const char *path, struct stat *status, int flags) __THROW;
int __fxstatat64(int version, int folder, const char *path, struct stat64 *status,
                 int flags) __THROW;
int __xmknod(int version, const char *path, mode_t mode, dev_t *device) __THROW;
int __xmknodat(int version, int folder, const char *path, mode_t mode, dev_t *device) __THROW;

/* From glibc 2.34. */
int execveat(int folder, const char *path, char *const arguments[], char *const variables[],
             int flags) __THROW;

/* From glibc 2.35. */
int epoll_pwait2(int poller, struct epoll_event *events, int most, const struct timespec *timeout,
                 const sigset_t *mask);

/* From glibc 2.39. */
__typeof__(posix_spawn) pidfd_spawn, pidfd_spawnp;

/* From glibc 2.43. */
void free_sized(void *block, size_t size) __THROW;
void free_aligned_sized(void *block, size_t alignment, size_t size) __THROW;

__END_DECLS
