/* libc's calls that are timed: HOSTCALL(symbol, name, result type, (parameters), class, result,
 * role), in the words of hostcalls.h. FORTIFIED is the same, for a call that only _FORTIFY_SOURCE
 * declares. The compiler holds each line to libc's prototype. "..." stands for one more argument.
 *
 * Each call takes only integers and pointers, returns once, and doesn't care who calls it.
 * posix_spawn, system and popen are in process/spawn.c. */

HOSTCALL(open, open, int, (const char *, int, ...), FILE, INT, OPEN)
HOSTCALL(open64, open, int, (const char *, int, ...), FILE, INT, OPEN)
FORTIFIED(__open_2, open, int, (const char *, int), FILE, INT, OPEN)
FORTIFIED(__open64_2, open, int, (const char *, int), FILE, INT, OPEN)
HOSTCALL(openat, openat, int, (int, const char *, int, ...), FILE, INT, OPEN)
HOSTCALL(openat64, openat, int, (int, const char *, int, ...), FILE, INT, OPEN)
FORTIFIED(__openat_2, openat, int, (int, const char *, int), FILE, INT, OPEN)
FORTIFIED(__openat64_2, openat, int, (int, const char *, int), FILE, INT, OPEN)
HOSTCALL(creat, creat, int, (const char *, mode_t), FILE, INT, OPEN)
HOSTCALL(creat64, creat, int, (const char *, mode_t), FILE, INT, OPEN)
HOSTCALL(close, close, int, (int), BY_DESCRIPTOR, INT, CLOSE)
HOSTCALL(dup, dup, int, (int), BY_DESCRIPTOR, INT, DUP)
HOSTCALL(dup2, dup2, int, (int, int), BY_DESCRIPTOR, INT, REPLACE)
HOSTCALL(dup3, dup3, int, (int, int, int), BY_DESCRIPTOR, INT, REPLACE)
HOSTCALL(fcntl, fcntl, int, (int, int, ...), BY_DESCRIPTOR, INT, FCNTL)
HOSTCALL(fcntl64, fcntl, int, (int, int, ...), BY_DESCRIPTOR, INT, FCNTL)
HOSTCALL(ioctl, ioctl, int, (int, unsigned long, ...), BY_DESCRIPTOR, INT, NONE)
HOSTCALL(read, read, ssize_t, (int, void *, size_t), BY_DESCRIPTOR, BYTES, READ)
FORTIFIED(__read_chk, read, ssize_t, (int, void *, size_t, size_t), BY_DESCRIPTOR, BYTES, READ)
HOSTCALL(readv, readv, ssize_t, (int, const struct iovec *, int), BY_DESCRIPTOR, BYTES, READV)
HOSTCALL(write, write, ssize_t, (int, const void *, size_t), BY_DESCRIPTOR, BYTES, WRITE)
HOSTCALL(writev, writev, ssize_t, (int, const struct iovec *, int), BY_DESCRIPTOR, BYTES, WRITEV)
HOSTCALL(sendfile, sendfile, ssize_t, (int, int, off_t *, size_t), BY_DESCRIPTOR, BYTES, SENDFILE)
HOSTCALL(sendfile64, sendfile, ssize_t, (int, int, off64_t *, size_t), BY_DESCRIPTOR, BYTES,
         SENDFILE)
HOSTCALL(splice, splice, ssize_t, (int, off64_t *, int, off64_t *, size_t, unsigned), BY_DESCRIPTOR,
         BYTES, SPLICE)
HOSTCALL(pread, pread, ssize_t, (int, void *, size_t, off_t), FILE, BYTES, NONE)
HOSTCALL(pread64, pread, ssize_t, (int, void *, size_t, off64_t), FILE, BYTES, NONE)
FORTIFIED(__pread_chk, pread, ssize_t, (int, void *, size_t, off_t, size_t), FILE, BYTES, NONE)
FORTIFIED(__pread64_chk, pread, ssize_t, (int, void *, size_t, off64_t, size_t), FILE, BYTES, NONE)
HOSTCALL(pwrite, pwrite, ssize_t, (int, const void *, size_t, off_t), FILE, BYTES, NONE)
HOSTCALL(pwrite64, pwrite, ssize_t, (int, const void *, size_t, off64_t), FILE, BYTES, NONE)
HOSTCALL(preadv, preadv, ssize_t, (int, const struct iovec *, int, off_t), FILE, BYTES, NONE)
HOSTCALL(preadv64, preadv, ssize_t, (int, const struct iovec *, int, off64_t), FILE, BYTES, NONE)
HOSTCALL(preadv2, preadv2, ssize_t, (int, const struct iovec *, int, off_t, int), FILE, BYTES, NONE)
HOSTCALL(preadv64v2, preadv2, ssize_t, (int, const struct iovec *, int, off64_t, int), FILE, BYTES,
         NONE)
HOSTCALL(pwritev, pwritev, ssize_t, (int, const struct iovec *, int, off_t), FILE, BYTES, NONE)
HOSTCALL(pwritev64, pwritev, ssize_t, (int, const struct iovec *, int, off64_t), FILE, BYTES, NONE)
HOSTCALL(pwritev2, pwritev2, ssize_t, (int, const struct iovec *, int, off_t, int), FILE, BYTES,
         NONE)
HOSTCALL(pwritev64v2, pwritev2, ssize_t, (int, const struct iovec *, int, off64_t, int), FILE,
         BYTES, NONE)
HOSTCALL(copy_file_range, copy_file_range, ssize_t,
         (int, off64_t *, int, off64_t *, size_t, unsigned), FILE, BYTES, NONE)
HOSTCALL(lseek, lseek, off_t, (int, off_t, int), FILE, LONG, NONE)
HOSTCALL(lseek64, lseek, off64_t, (int, off64_t, int), FILE, LONG, NONE)
HOSTCALL(fsync, fsync, int, (int), FILE, INT, NONE)
HOSTCALL(fdatasync, fdatasync, int, (int), FILE, INT, NONE)
HOSTCALL(sync_file_range, sync_file_range, int, (int, off64_t, off64_t, unsigned), FILE, INT, NONE)
HOSTCALL(msync, msync, int, (void *, size_t, int), FILE, INT, NONE)
HOSTCALL(flock, flock, int, (int, int), FILE, INT, NONE)
HOSTCALL(truncate, truncate, int, (const char *, off_t), FILE, INT, NONE)
HOSTCALL(truncate64, truncate, int, (const char *, off64_t), FILE, INT, NONE)
HOSTCALL(ftruncate, ftruncate, int, (int, off_t), FILE, INT, NONE)
HOSTCALL(ftruncate64, ftruncate, int, (int, off64_t), FILE, INT, NONE)
HOSTCALL(fallocate, fallocate, int, (int, int, off_t, off_t), FILE, INT, NONE)
HOSTCALL(fallocate64, fallocate, int, (int, int, off64_t, off64_t), FILE, INT, NONE)
HOSTCALL(posix_fallocate, posix_fallocate, int, (int, off_t, off_t), FILE, CODE, NONE)
HOSTCALL(posix_fallocate64, posix_fallocate, int, (int, off64_t, off64_t), FILE, CODE, NONE)
HOSTCALL(stat, stat, int, (const char *, struct stat *), FILE, INT, NONE)
HOSTCALL(stat64, stat, int, (const char *, struct stat64 *), FILE, INT, NONE)
HOSTCALL(lstat, lstat, int, (const char *, struct stat *), FILE, INT, NONE)
HOSTCALL(lstat64, lstat, int, (const char *, struct stat64 *), FILE, INT, NONE)
HOSTCALL(fstat, fstat, int, (int, struct stat *), FILE, INT, NONE)
HOSTCALL(fstat64, fstat, int, (int, struct stat64 *), FILE, INT, NONE)
HOSTCALL(fstatat, fstatat, int, (int, const char *, struct stat *, int), FILE, INT, NONE)
HOSTCALL(fstatat64, fstatat, int, (int, const char *, struct stat64 *, int), FILE, INT, NONE)
HOSTCALL(__xstat, stat, int, (int, const char *, struct stat *), FILE, INT, NONE)
HOSTCALL(__xstat64, stat, int, (int, const char *, struct stat64 *), FILE, INT, NONE)
HOSTCALL(__lxstat, lstat, int, (int, const char *, struct stat *), FILE, INT, NONE)
HOSTCALL(__lxstat64, lstat, int, (int, const char *, struct stat64 *), FILE, INT, NONE)
HOSTCALL(__fxstat, fstat, int, (int, int, struct stat *), FILE, INT, NONE)
HOSTCALL(__fxstat64, fstat, int, (int, int, struct stat64 *), FILE, INT, NONE)
HOSTCALL(__fxstatat, fstatat, int, (int, int, const char *, struct stat *, int), FILE, INT, NONE)
HOSTCALL(__fxstatat64, fstatat, int, (int, int, const char *, struct stat64 *, int), FILE, INT,
         NONE)
HOSTCALL(statx, statx, int, (int, const char *, int, unsigned, struct statx *), FILE, INT, NONE)
HOSTCALL(access, access, int, (const char *, int), FILE, INT, NONE)
HOSTCALL(faccessat, faccessat, int, (int, const char *, int, int), FILE, INT, NONE)
HOSTCALL(readlink, readlink, ssize_t, (const char *, char *, size_t), FILE, LONG, NONE)
FORTIFIED(__readlink_chk, readlink, ssize_t, (const char *, char *, size_t, size_t), FILE, LONG,
          NONE)
HOSTCALL(readlinkat, readlinkat, ssize_t, (int, const char *, char *, size_t), FILE, LONG, NONE)
FORTIFIED(__readlinkat_chk, readlinkat, ssize_t, (int, const char *, char *, size_t, size_t), FILE,
          LONG, NONE)
HOSTCALL(opendir, opendir, DIR *, (const char *), FILE, POINTER, NONE)
HOSTCALL(mkdir, mkdir, int, (const char *, mode_t), FILE, INT, NONE)
HOSTCALL(mkdirat, mkdirat, int, (int, const char *, mode_t), FILE, INT, NONE)
HOSTCALL(mknod, mknod, int, (const char *, mode_t, dev_t), FILE, INT, NONE)
HOSTCALL(__xmknod, mknod, int, (int, const char *, mode_t, dev_t *), FILE, INT, NONE)
HOSTCALL(mknodat, mknodat, int, (int, const char *, mode_t, dev_t), FILE, INT, NONE)
HOSTCALL(__xmknodat, mknodat, int, (int, int, const char *, mode_t, dev_t *), FILE, INT, NONE)
HOSTCALL(rmdir, rmdir, int, (const char *), FILE, INT, NONE)
HOSTCALL(link, link, int, (const char *, const char *), FILE, INT, NONE)
HOSTCALL(symlink, symlink, int, (const char *, const char *), FILE, INT, NONE)
HOSTCALL(unlink, unlink, int, (const char *), FILE, INT, NONE)
HOSTCALL(unlinkat, unlinkat, int, (int, const char *, int), FILE, INT, NONE)
HOSTCALL(rename, rename, int, (const char *, const char *), FILE, INT, NONE)
HOSTCALL(renameat, renameat, int, (int, const char *, int, const char *), FILE, INT, NONE)
HOSTCALL(renameat2, renameat2, int, (int, const char *, int, const char *, unsigned), FILE, INT,
         NONE)
HOSTCALL(chmod, chmod, int, (const char *, mode_t), FILE, INT, NONE)
HOSTCALL(fchmod, fchmod, int, (int, mode_t), FILE, INT, NONE)
HOSTCALL(chown, chown, int, (const char *, uid_t, gid_t), FILE, INT, NONE)
HOSTCALL(fchown, fchown, int, (int, uid_t, gid_t), FILE, INT, NONE)

HOSTCALL(socket, socket, int, (int, int, int), SOCKET, INT, SOCKET)
HOSTCALL(socketpair, socketpair, int, (int, int, int, int *), SOCKET, INT, SOCKETPAIR)
HOSTCALL(bind, bind, int, (int, const struct sockaddr *, socklen_t), SOCKET, INT, NONE)
HOSTCALL(listen, listen, int, (int, int), SOCKET, INT, NONE)
HOSTCALL(connect, connect, int, (int, const struct sockaddr *, socklen_t), SOCKET, INT, CONNECT)
HOSTCALL(shutdown, shutdown, int, (int, int), SOCKET, INT, SHUTDOWN)
HOSTCALL(getsockopt, getsockopt, int, (int, int, int, void *, socklen_t *), SOCKET, INT, NONE)
HOSTCALL(setsockopt, setsockopt, int, (int, int, int, const void *, socklen_t), SOCKET, INT, NONE)
HOSTCALL(epoll_ctl, epoll_ctl, int, (int, int, int, struct epoll_event *), SOCKET, INT, NONE)
HOSTCALL(recv, recv, ssize_t, (int, void *, size_t, int), SOCKET, BYTES, RECV)
FORTIFIED(__recv_chk, recv, ssize_t, (int, void *, size_t, size_t, int), SOCKET, BYTES, RECV_CHK)
HOSTCALL(recvfrom, recvfrom, ssize_t, (int, void *, size_t, int, struct sockaddr *, socklen_t *),
         SOCKET, BYTES, RECV)
FORTIFIED(__recvfrom_chk, recvfrom, ssize_t,
          (int, void *, size_t, size_t, int, struct sockaddr *, socklen_t *), SOCKET, BYTES,
          RECV_CHK)
HOSTCALL(recvmsg, recvmsg, ssize_t, (int, struct msghdr *, int), SOCKET, BYTES, RECVMSG)
HOSTCALL(recvmmsg, recvmmsg, int, (int, struct mmsghdr *, unsigned, int, struct timespec *), SOCKET,
         MESSAGES, NONE)
HOSTCALL(send, send, ssize_t, (int, const void *, size_t, int), SOCKET, BYTES, WRITE)
HOSTCALL(sendto, sendto, ssize_t,
         (int, const void *, size_t, int, const struct sockaddr *, socklen_t), SOCKET, BYTES, WRITE)
HOSTCALL(sendmsg, sendmsg, ssize_t, (int, const struct msghdr *, int), SOCKET, BYTES, SENDMSG)
HOSTCALL(sendmmsg, sendmmsg, int, (int, struct mmsghdr *, unsigned, int), SOCKET, MESSAGES, NONE)

HOSTCALL(accept, accept, int, (int, struct sockaddr *, socklen_t *), WAIT, INT, ACCEPT)
HOSTCALL(accept4, accept4, int, (int, struct sockaddr *, socklen_t *, int), WAIT, INT, ACCEPT)
HOSTCALL(poll, poll, int, (struct pollfd *, nfds_t, int), WAIT, INT, POLL)
FORTIFIED(__poll_chk, poll, int, (struct pollfd *, nfds_t, int, size_t), WAIT, INT, POLL)
HOSTCALL(ppoll, ppoll, int, (struct pollfd *, nfds_t, const struct timespec *, const sigset_t *),
         WAIT, INT, POLL)
FORTIFIED(__ppoll_chk, ppoll, int,
          (struct pollfd *, nfds_t, const struct timespec *, const sigset_t *, size_t), WAIT, INT,
          POLL)
HOSTCALL(select, select, int, (int, fd_set *, fd_set *, fd_set *, struct timeval *), WAIT, INT,
         SELECT)
HOSTCALL(pselect, pselect, int,
         (int, fd_set *, fd_set *, fd_set *, const struct timespec *, const sigset_t *), WAIT, INT,
         SELECT)
HOSTCALL(epoll_wait, epoll_wait, int, (int, struct epoll_event *, int, int), WAIT, INT, SERVE_MS)
HOSTCALL(epoll_pwait, epoll_pwait, int, (int, struct epoll_event *, int, int, const sigset_t *),
         WAIT, INT, SERVE_MS)
HOSTCALL(epoll_pwait2, epoll_pwait2, int,
         (int, struct epoll_event *, int, const struct timespec *, const sigset_t *), WAIT, INT,
         SERVE)

HOSTCALL(sleep, sleep, unsigned, (unsigned), SLEEP, ANY, NONE)
HOSTCALL(usleep, usleep, int, (useconds_t), SLEEP, INT, NONE)
HOSTCALL(nanosleep, nanosleep, int, (const struct timespec *, struct timespec *), SLEEP, INT, NONE)
HOSTCALL(clock_nanosleep, clock_nanosleep, int,
         (clockid_t, int, const struct timespec *, struct timespec *), SLEEP, CODE, NONE)
HOSTCALL(pause, pause, int, (void), SLEEP, ANY, NONE)

HOSTCALL(getaddrinfo, getaddrinfo, int,
         (const char *, const char *, const struct addrinfo *, struct addrinfo **), LOOKUP, CODE,
         NONE)
HOSTCALL(getnameinfo, getnameinfo, int,
         (const struct sockaddr *, socklen_t, char *, socklen_t, char *, socklen_t, int), LOOKUP,
         CODE, NONE)
HOSTCALL(gethostbyname, gethostbyname, struct hostent *, (const char *), LOOKUP, POINTER, NONE)
HOSTCALL(gethostbyname2, gethostbyname2, struct hostent *, (const char *, int), LOOKUP, POINTER,
         NONE)
HOSTCALL(gethostbyaddr, gethostbyaddr, struct hostent *, (const void *, socklen_t, int), LOOKUP,
         POINTER, NONE)
HOSTCALL(gethostbyname_r, gethostbyname_r, int,
         (const char *, struct hostent *, char *, size_t, struct hostent **, int *), LOOKUP, CODE,
         NONE)
HOSTCALL(gethostbyname2_r, gethostbyname2_r, int,
         (const char *, int, struct hostent *, char *, size_t, struct hostent **, int *), LOOKUP,
         CODE, NONE)
HOSTCALL(getpwnam, getpwnam, struct passwd *, (const char *), LOOKUP, POINTER, NONE)
HOSTCALL(getpwuid, getpwuid, struct passwd *, (uid_t), LOOKUP, POINTER, NONE)
HOSTCALL(getpwnam_r, getpwnam_r, int,
         (const char *, struct passwd *, char *, size_t, struct passwd **), LOOKUP, CODE, NONE)
HOSTCALL(getpwuid_r, getpwuid_r, int, (uid_t, struct passwd *, char *, size_t, struct passwd **),
         LOOKUP, CODE, NONE)
HOSTCALL(getgrnam, getgrnam, struct group *, (const char *), LOOKUP, POINTER, NONE)
HOSTCALL(getgrgid, getgrgid, struct group *, (gid_t), LOOKUP, POINTER, NONE)

HOSTCALL(fork, fork, pid_t, (void), PROCESS, INT, NONE)
HOSTCALL(wait, wait, pid_t, (int *), PROCESS, INT, NONE)
HOSTCALL(waitpid, waitpid, pid_t, (pid_t, int *, int), PROCESS, INT, NONE)
HOSTCALL(waitid, waitid, int, (idtype_t, id_t, siginfo_t *, int), PROCESS, INT, NONE)
HOSTCALL(wait3, wait3, pid_t, (int *, int, struct rusage *), PROCESS, INT, NONE)
HOSTCALL(wait4, wait4, pid_t, (pid_t, int *, int, struct rusage *), PROCESS, INT, NONE)
HOSTCALL(pclose, pclose, int, (FILE *), PROCESS, INT, NONE)
