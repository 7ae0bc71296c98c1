#include "preload/scripts/mixed_stacks.h"

#include "preload/scripts/places.h"
#include "preload/unwind/modules.h"

/* A real context has 32 bits, so these set the kinds of memo here apart from all others. */
#define CONTEXT_OF_DIGEST (UINT64_C(1) << 32)
#define CONTEXT_OF_CELL (UINT64_C(2) << 32)
#define CONTEXT_OF_BRIEF_CELL (UINT64_C(3) << 32)

/* The low bits of a digest of native calls. A memo's result is never zero. */
enum { DIGEST_MADE = 1, DIGEST_MAY_INTERPRET = 2, DIGEST_INTERRUPTED = 4, DIGEST_BITS = 3 };

static bool may_interpret(const struct walker *walker, const struct followed *followed) {
    if (!walker->whole) return true;
    uint16_t interpreter = modules_id(followed->module);
    for (unsigned i = 0; i < walker->depth; i++)
        if (profiler.heap.ledger.view.calls[walker->calls[i]].module == interpreter) return true;
    return false;
}

static __attribute__((noinline)) uint64_t digest_native_calls(struct worker *worker,
                                                              const struct wrapper_frame *frame,
                                                              const struct followed *followed,
                                                              struct memo_key key) {
    struct walker *walker = &worker->walker;
    walker_gather(walker, frame);
    uint64_t digest = 0;
    for (unsigned i = 0; i < walker->depth; i++) digest = digest_add(digest, walker->calls[i]);
    digest = digest << DIGEST_BITS | DIGEST_MADE;
    /* A signal may have come while the interpreter's frames were half made. */
    if (may_interpret(walker, followed))
        digest |= walker->interrupted ? DIGEST_INTERRUPTED : DIGEST_MAY_INTERPRET;
    memos_add(&worker->memos, &key, frame, walker, digest);
    return digest;
}

/* Samples of one line are counted together, whichever of the interpreter's functions was running
 * it, so none of those is shown as if it were the commonest. */
static bool is_chance(const struct worker *worker, const struct followed *followed, uint32_t call) {
    return worker->in_sample &&
           profiler.heap.ledger.view.calls[call].module == modules_id(followed->module);
}

/* Each interpreted call goes just inside the native call that is running it. Those whose native
 * calls the walk didn't reach go outermost. Gives how many calls `mixed` has. */
static unsigned mix(struct worker *worker, const struct wrapper_frame *frame,
                    const struct followed *followed, struct script_cursor cursor) {
    const struct walker *walker = &worker->walker;
    unsigned native = 0, interpreted = 0, depth = 0;
    while (native < walker->depth || cursor.frame) {
        if (depth == STACK_MAX_CALLS || interpreted == STACK_MAX_CALLS) {
            walker_note_cut();
            break;
        }
        if (!cursor.frame ||
            (native < walker->depth &&
             followed->interpreter->anchor(&cursor) - (uintptr_t)frame >= walker->ends[native])) {
            uint32_t call = walker->calls[native++];
            if (interpreted || !cursor.frame || !is_chance(worker, followed, call))
                worker->mixed[depth++] = call;
            continue;
        }
        uint32_t call = places_call(followed, cursor.frame);
        if (call != CALL_OWN) worker->mixed[depth++] = call;
        followed->interpreter->advance(&cursor);
        interpreted++;
    }
    return depth;
}

static __attribute__((noinline)) uint32_t cell_of_walk(struct worker *worker,
                                                       const struct wrapper_frame *frame,
                                                       const struct followed *followed,
                                                       struct script_cursor cursor) {
    unsigned depth = mix(worker, frame, followed, cursor);
    return walker_cell(&worker->walker, &worker->account, worker->mixed, depth);
}

uint32_t mixed_stacks_cell(struct worker *worker, const struct wrapper_frame *frame,
                           const struct followed *followed, bool attached) {
    struct script_cursor cursor = {0};
    if (UNLIKELY(!followed)) {
        walker_gather(&worker->walker, frame);
        return cell_of_walk(worker, frame, followed, cursor);
    }
    struct memo_key key = {(uintptr_t)frame, frame->return_address, CONTEXT_OF_DIGEST};
    uint64_t native = memos_find(&worker->memos, frame, &key);
    bool walked = !native;
    if (UNLIKELY(walked)) native = digest_native_calls(worker, frame, followed, key);

    if (LIKELY(native & DIGEST_MAY_INTERPRET))
        cursor = followed->interpreter->innermost(attached);
    else if (native & DIGEST_INTERRUPTED && worker->in_sample)
        cursor = followed->interpreter->innermost_interrupted();
    key = (struct memo_key){native, followed->interpreter->digest_stack(cursor.frame),
                            CONTEXT_OF_CELL | self.context.word};
    const struct memo *known = memos_lookup(&worker->memos, &key);
    if (LIKELY(known)) return (uint32_t)known->result;

    if (!walked) walker_gather(&worker->walker, frame);
    uint32_t cell = cell_of_walk(worker, frame, followed, cursor);
    memos_put(&worker->memos, &key, cell);
    return cell;
}

static __attribute__((noinline)) uint32_t learn_brief_cell(struct worker *worker,
                                                           const struct wrapper_frame *frame,
                                                           const struct followed *followed,
                                                           struct script_cursor cursor,
                                                           const struct memo_key *key) {
    struct walker *walker = &worker->walker;
    uint32_t call = LOAD_RELAXED(steps_find(frame->return_address - 1)->call);
    if (call >= CALL_UNRECORDED) return mixed_stacks_cell(worker, frame, followed, true);
    walker->calls[0] = call;
    walker->ends[0] = 0;
    walker->depth = 1;
    uint32_t cell = cell_of_walk(worker, frame, followed, cursor);
    memos_put(&worker->memos, key, cell);
    profiler_limit(LIMIT_OBJECTS_BRIEF, NULL,
                   "the stacks of Python's small objects have its calls, and one native call");
    return cell;
}

uint32_t mixed_stacks_brief_cell(struct worker *worker, const struct wrapper_frame *frame,
                                 const struct followed *followed) {
    struct script_cursor cursor = followed->interpreter->innermost(true);
    if (UNLIKELY(!cursor.frame)) return mixed_stacks_cell(worker, frame, followed, true);
    struct memo_key key = {frame->return_address, followed->interpreter->digest_stack(cursor.frame),
                           CONTEXT_OF_BRIEF_CELL | self.context.word};
    const struct memo *known = memos_lookup(&worker->memos, &key);
    return LIKELY(known) ? (uint32_t)known->result
                         : learn_brief_cell(worker, frame, followed, cursor, &key);
}
