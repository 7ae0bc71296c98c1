#include "preload/alloc/quick.h"

void *quick_finish_in_cell(void *block, size_t size, uint32_t cell) {
    heap_count_allocation(&profiler.heap, &self.worker->account, cell, (uintptr_t)block, size);
    gate_leave(self.worker);
    return block;
}

void *quick_finish_publishing(void *block) {
    heap_publish(&profiler.heap, &self.worker->account);
    gate_leave(self.worker);
    return block;
}
