"""A web shop on a Unix socket, with two planted faults: /orders/N waits for a query that has no
index, and /cart keeps what it makes for ever.

    heaptag run --python objects -- python3 tools/examples/shop.py shop.sock &
    curl --unix-socket shop.sock http://shop/cart
"""
import http.server
import os
import signal
import socketserver
import sqlite3
import sys

database = sqlite3.connect(":memory:")
database.execute("""
    CREATE TABLE orders AS
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 100000)
    SELECT i % 1000 AS customer, i AS price FROM n""")
carts = []


def total_of(customer):
    query = "SELECT sum(price) FROM orders WHERE customer = ?"
    return database.execute(query, [customer]).fetchone()[0]


def new_cart():
    cart = {}
    for number in range(100):
        cart[f"item {number}"] = f"{number} in stock"
    carts.append(cart)
    return len(carts)


class Shop(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        page, _, customer = self.path[1:].partition("?")[0].partition("/")
        if page == "orders" and customer.isdecimal():
            answer = total_of(int(customer))
        elif page == "cart":
            answer = new_cart()
        else:
            return self.send_error(404)
        body = f"{answer}\n".encode()
        self.send_response(200)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


server = socketserver.UnixStreamServer(sys.argv[1], Shop)
signal.signal(signal.SIGTERM, lambda *_: sys.exit())
try:
    server.serve_forever()
finally:
    os.unlink(sys.argv[1])
