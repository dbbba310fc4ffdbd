"""Uses the peer on the given port through redis-py."""

import sys

import redis

client = redis.Redis(host="127.0.0.1", port=int(sys.argv[1]), client_name="test")

assert client.ping()
assert client.client_getname() in ("test", b"test")
assert client.info()["loading"] == 0
assert "get" in client.command()

assert client.set(b"py:\x00\xff", b"\r\n\x00", ex=3600, nx=True)
assert client.set(b"py:\x00\xff", b"other", nx=True) is None
assert 0 < client.ttl(b"py:\x00\xff") <= 3600
assert client.getdel(b"py:\x00\xff") == b"\r\n\x00"
assert client.incrbyfloat("float", 0.1) == 0.1

values = {f"py:{number}".encode(): str(number).encode() for number in range(300)}
assert client.mset(values)
assert client.mget(values) == list(values.values())
assert sorted(client.scan_iter(match="py:*", count=40)) == sorted(values)

assert client.pipeline().incr("rate").expire("rate", 3600, nx=True).execute() == [1, True]
assert client.pipeline().incr("rate").expire("rate", 3600, nx=True).execute() == [2, False]
assert client.pipeline(transaction=False).incr("py:1").incr("py:2").execute() == [2, 3]
try:
    client.pipeline().incr("py:1").incr("py:2").execute()
    raise AssertionError("a transaction over two keys was taken")
except redis.ResponseError as error:
    assert "a pipeline without MULTI" in str(error), error
assert client.mget("py:1", "py:2") == [b"2", b"3"]
assert client.delete(*values, "none") == len(values)
