/* A WebAssembly host that knows nothing of heaptag. Each request gets a new instance of guest.wat.
 * wasm.rules makes its imports hostcalls, and its instantiation a phase. */
#include <guest.h>
#include <stdio.h>
#include <unistd.h>

#ifdef OLD_WASM2C
#define w2c_guest Z_guest_instance_t
#define w2c_host Z_host_instance_t
#define w2c_host_sense Z_hostZ_sense
#define w2c_host_print Z_hostZ_print
#define w2c_guest_run Z_guestZ_run
#define wasm2c_guest_instantiate Z_guest_instantiate
#define wasm2c_guest_free Z_guest_free
#endif

enum { REQUESTS = 5, TURNS = 20 };

struct w2c_host {
    unsigned request;
};

/* The sensor is slow. */
u32 w2c_host_sense(struct w2c_host *host, u32 turn) {
    usleep(100);
    return host->request + turn;
}

void w2c_host_print(struct w2c_host *host, u32 sum) {
    printf("request %u: %u\n", host->request, sum);
}

__attribute__((noinline)) void serve(unsigned request) {
    struct w2c_host host = {request};
    w2c_guest guest;
    wasm2c_guest_instantiate(&guest, &host);
    w2c_guest_run(&guest, TURNS);
    wasm2c_guest_free(&guest);
}

int main(void) {
    wasm_rt_init();
#ifdef OLD_WASM2C
    Z_guest_init_module();
#endif
    for (unsigned request = 0; request < REQUESTS; request++) serve(request);
    wasm_rt_free();
    return 0;
}
