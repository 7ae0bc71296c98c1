/* Ending the hostcalls that concern a peer. A wait for one is no wait for work; and where its
 * protocol is recognised, each call is part of a client's operation. As safe as hostcalls.h. */
#pragma once

#include "preload/wrap/hostcalls/hostcalls.h"

struct ended_call {
    scope_token token; /* 0 if it was not timed */
    enum role role;
    long at[5]; /* its first arguments */
    long result;
};

/* Each leaves the call's scope and gives true, or leaves that to the caller. */
bool peer_end_connect(const struct ended_call *call, bool is_stream);
bool peer_end_transfer(const struct ended_call *call);
bool peer_end_poll(const struct ended_call *call);
