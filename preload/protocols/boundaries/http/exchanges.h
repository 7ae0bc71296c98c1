/* Turning the plain bytes of a connection into requests. Each function that takes a connection
 * needs it held. A thread serves one request at a time, and the others are suspended. No malloc. */
#pragma once

#include "preload/protocols/boundaries/http/connection.h"
#include "tagger/format/limits.h"

/* Readies a connection for its first bytes. It must have no exchange left. */
void exchanges_open(struct http_connection *connection, enum http_use use);

void exchanges_read(struct http_connection *connection, struct http_bytes bytes, uint64_t now);
void exchanges_write(struct http_connection *connection, struct http_bytes bytes);

/* The server will write no more. A request whose head had come ends now, answered or not. */
void exchanges_close(struct http_connection *connection);

/* Another process may write the rest, so what is open gets no record. */
void exchanges_hand_on(struct http_connection *connection);

/* Stops following it, with no record of what is open, and says why. */
void exchanges_give_up(struct http_connection *connection, enum limit_id limit, const char *text);

/* Makes the connection's request the thread's; with none, or with NULL, the thread serves none. */
void exchanges_serve(const struct http_connection *connection);
/* The same where nothing would change, so the connection need not be held; false elsewhere. */
bool exchanges_keep_serving(const struct http_connection *connection);
bool exchanges_serving(void);

/* Before the poll of the thread's event loop. One that returns `at_once` has callbacks ready, and
 * the thread's request runs on if no other is suspended and the loop has no work of its own. */
void exchanges_poll(bool at_once);
