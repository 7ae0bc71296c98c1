#include "tests/e2e/install/installed.h"

const char *installed(const char *relative) {
    const char *prefix = text("%s/prefix", scratch());
    if (!file_exists(prefix))
        assert_succeeded(run_with(.argv = LIST(project_path("tools/install/install.sh"), "install"),
                                  .settings = LIST(text("PREFIX=%s", prefix), "DESTDIR=")));
    return text("%s/%s", prefix, relative);
}
