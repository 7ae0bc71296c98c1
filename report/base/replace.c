#include "report/base/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report/base/array.h"

static mode_t usual_mode(void) {
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

bool replacement_open(struct replacement *file, const char *path, struct failure *failure) {
    *file = (struct replacement){.path = path};
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode)) {
        file->stream = fopen(path, "we");
        return file->stream || fail(failure, "%s: %s", path, strerror(errno));
    }
    /* A link stays, and what it leads to is replaced. */
    char *real = realpath(path, NULL);
    if (real) file->path = name_of(real);
    free(real);
    file->temporary = xasprintf("%s.XXXXXX", file->path);
    int descriptor = mkostemp(file->temporary, O_CLOEXEC);
    if (descriptor < 0) {
        fail(failure, "%s: %s", path, strerror(errno));
        free(file->temporary);
        return false;
    }
    fchmod(descriptor, exists ? status.st_mode & 0777 : usual_mode());
    file->stream = fdopen(descriptor, "w");
    if (!file->stream) xmalloc_failed(BUFSIZ);
    return true;
}

bool replacement_close(struct replacement *file, bool keep, struct failure *failure) {
    bool written = fflush(file->stream) == 0 && !ferror(file->stream);
    int cause = errno;
    if (written && keep && file->temporary &&
        (fsync(fileno(file->stream)) != 0 || rename(file->temporary, file->path) != 0)) {
        written = false;
        cause = errno;
    }
    fclose(file->stream);
    if (file->temporary && !(written && keep)) unlink(file->temporary);
    free(file->temporary);
    return keep && (written || fail(failure, "%s: %s", file->path, strerror(cause)));
}
