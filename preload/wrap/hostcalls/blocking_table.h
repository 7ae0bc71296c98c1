/* libc's calls that are timed only when they may block: BLOCKING(symbol, name, result type,
 * (parameters), class, result, test). The test is in blocking.c, and is given the arguments. The
 * class LOCK_OR_WAIT is `lock` in a frame or request, and elsewhere a wait for work. */

BLOCKING(pthread_mutex_lock, pthread_mutex_lock, int, (pthread_mutex_t *), LOCK, CODE,
         mutex_is_held(a))
BLOCKING(pthread_mutex_timedlock, pthread_mutex_timedlock, int,
         (pthread_mutex_t *, const struct timespec *), LOCK, CODE, mutex_is_held(a))
BLOCKING(pthread_mutex_clocklock, pthread_mutex_clocklock, int,
         (pthread_mutex_t *, clockid_t, const struct timespec *), LOCK, CODE, mutex_is_held(a))
BLOCKING(mtx_lock, mtx_lock, int, (mtx_t *), LOCK, CODE, mutex_is_held(a))
BLOCKING(pthread_rwlock_rdlock, pthread_rwlock_rdlock, int, (pthread_rwlock_t *), LOCK, CODE,
         has_writer(a))
BLOCKING(pthread_rwlock_timedrdlock, pthread_rwlock_timedrdlock, int,
         (pthread_rwlock_t *, const struct timespec *), LOCK, CODE, has_writer(a))
BLOCKING(pthread_rwlock_clockrdlock, pthread_rwlock_clockrdlock, int,
         (pthread_rwlock_t *, clockid_t, const struct timespec *), LOCK, CODE, has_writer(a))
BLOCKING(pthread_rwlock_wrlock, pthread_rwlock_wrlock, int, (pthread_rwlock_t *), LOCK, CODE,
         has_holder(a))
BLOCKING(pthread_rwlock_timedwrlock, pthread_rwlock_timedwrlock, int,
         (pthread_rwlock_t *, const struct timespec *), LOCK, CODE, has_holder(a))
BLOCKING(pthread_rwlock_clockwrlock, pthread_rwlock_clockwrlock, int,
         (pthread_rwlock_t *, clockid_t, const struct timespec *), LOCK, CODE, has_holder(a))

BLOCKING(pthread_cond_wait, pthread_cond_wait, int, (pthread_cond_t *, pthread_mutex_t *),
         LOCK_OR_WAIT, CODE, true)
BLOCKING(pthread_cond_timedwait, pthread_cond_timedwait, int,
         (pthread_cond_t *, pthread_mutex_t *, const struct timespec *), LOCK_OR_WAIT, CODE, true)
BLOCKING(pthread_cond_clockwait, pthread_cond_clockwait, int,
         (pthread_cond_t *, pthread_mutex_t *, clockid_t, const struct timespec *), LOCK_OR_WAIT,
         CODE, true)
BLOCKING(cnd_wait, cnd_wait, int, (cnd_t *, mtx_t *), LOCK_OR_WAIT, CODE, true)
BLOCKING(pthread_barrier_wait, pthread_barrier_wait, int, (pthread_barrier_t *), LOCK_OR_WAIT, ANY,
         true)
BLOCKING(sem_wait, sem_wait, int, (sem_t *), LOCK_OR_WAIT, INT, is_spent(a))
BLOCKING(sem_timedwait, sem_timedwait, int, (sem_t *, const struct timespec *), LOCK_OR_WAIT, INT,
         is_spent(a))
BLOCKING(sem_clockwait, sem_clockwait, int, (sem_t *, clockid_t, const struct timespec *),
         LOCK_OR_WAIT, INT, is_spent(a))
BLOCKING(pthread_join, pthread_join, int, (pthread_t, void **), LOCK_OR_WAIT, CODE, true)
BLOCKING(pthread_timedjoin_np, pthread_timedjoin_np, int,
         (pthread_t, void **, const struct timespec *), LOCK_OR_WAIT, CODE, true)
BLOCKING(thrd_join, thrd_join, int, (thrd_t, int *), LOCK_OR_WAIT, CODE, true)

BLOCKING(fopen, fopen, FILE *, (const char *, const char *), FILE, POINTER, is_recording())
BLOCKING(fopen64, fopen, FILE *, (const char *, const char *), FILE, POINTER, is_recording())
BLOCKING(fclose, fclose, int, (FILE *), FILE, INT, has_file(a))
BLOCKING(fflush, fflush, int, (FILE *), FILE, INT, a ? has_output(a) : is_recording())
BLOCKING(fread, fread, size_t, (void *, size_t, size_t, FILE *), FILE, ANY, must_read(d, b *c))
BLOCKING(fread_unlocked, fread, size_t, (void *, size_t, size_t, FILE *), FILE, ANY,
         must_read(d, b *c))
BLOCKING(fgets, fgets, char *, (char *, int, FILE *), FILE, ANY, must_read(c, LINE_BYTES))
BLOCKING(getline, getline, ssize_t, (char **, size_t *, FILE *), FILE, ANY,
         must_read(c, LINE_BYTES))
BLOCKING(getdelim, getdelim, ssize_t, (char **, size_t *, int, FILE *), FILE, ANY,
         must_read(d, LINE_BYTES))
BLOCKING(__getdelim, getline, ssize_t, (char **, size_t *, int, FILE *), FILE, ANY,
         must_read(d, LINE_BYTES))
BLOCKING(fgetc, fgetc, int, (FILE *), FILE, ANY, must_read(a, 1))
BLOCKING(getc, getc, int, (FILE *), FILE, ANY, must_read(a, 1))
BLOCKING(__uflow, getc, int, (FILE *), FILE, ANY, has_file(a))
BLOCKING(fwrite, fwrite, size_t, (const void *, size_t, size_t, FILE *), FILE, ANY,
         must_write(d, b *c))
BLOCKING(fwrite_unlocked, fwrite, size_t, (const void *, size_t, size_t, FILE *), FILE, ANY,
         must_write(d, b *c))
BLOCKING(fputs, fputs, int, (const char *, FILE *), FILE, INT,
         has_file(b) && must_write(b, strlen((const char *)a)))
FORTIFIED_BLOCKING(__fread_chk, fread, size_t, (void *, size_t, size_t, size_t, FILE *), FILE, ANY,
                   must_read(e, c *d))
FORTIFIED_BLOCKING(__fgets_chk, fgets, char *, (char *, size_t, int, FILE *), FILE, ANY,
                   must_read(d, LINE_BYTES))
