#include "preload/heap/quick.h"

void *quick_finish_in_cell(void *block, size_t size, uint32_t cell) {
    heap_count_allocation(&profiler.heap, &self.worker->account, cell, (uintptr_t)block, size);
    worker_leave(self.worker);
    return block;
}

void *quick_finish_publishing(void *block) {
    heap_publish(&profiler.heap, &self.worker->account);
    worker_leave(self.worker);
    return block;
}
