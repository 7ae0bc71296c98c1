#include "tests/support/servers.h"

#include <unistd.h>

#include "tests/support/needs.h"

static struct process start_nginx_with(bool preload, const char *const *settings) {
    write_file(
        "nginx.conf",
        text("%s daemon off; worker_processes 2; pid nginx.pid; error_log stderr; events {}\n"
             "http { access_log access.log; client_body_temp_path t; proxy_temp_path t;\n"
             "  fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;\n"
             "  server { listen unix:web.sock; return 200 'hello'; } }\n",
             geteuid() == 0 ? "user root;" : ""));
    return start_with(.argv = LIST(needs_program("nginx"), "-p", scratch(), "-c", "nginx.conf"),
                      .preload = preload, .settings = settings);
}

struct process start_nginx(const char *const *settings) {
    struct process master = start_nginx_with(true, settings);
    wait_until(socket_is_listening("web.sock") && find_paths("heaptag.out/*.live").count == 3);
    return master;
}

struct process start_nginx_natively(void) {
    return start_nginx_with(false, NULL);
}
