# shellcheck shell=bash
# How much of its throughput one nginx worker keeps under `request @http` with names. wrk asks for a
# 4 KB file over kept connections on loopback, so the samples are requests a second.

nginx=$(PATH=$PWD/build/packages/usr/sbin:/usr/sbin:$PATH command -v nginx) || die "no nginx"
port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
url=http://127.0.0.1:$port/orders/42
mkdir -p "${work:?}/site/orders"
head -c 4096 /dev/zero >"$work/site/orders/42"
cat >"$work/nginx.conf" <<END
daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
http {
    access_log /dev/null; sendfile on; keepalive_requests 1000000;
    client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
    server { listen 127.0.0.1:$port; root site; }
}
END

# load VARIANT SETTING...: adds one sample, and leaves wrk's count in $answered.
load() {
    local variant=$1 server tries
    shift
    rm -rf "${traces:?}"
    env "$@" "$nginx" -p "$work" -c nginx.conf &
    server=$!
    for ((tries = 0; tries < 100; tries++)); do
        (: <"/dev/tcp/127.0.0.1/$port") 2>/dev/null && break
        sleep 0.1
    done
    wrk --threads 1 --connections 32 --duration 3s "$url" >"$work/output" || true
    sleep 0.1 # even natively, nginx sleeps through a signal that comes just before it waits
    kill -QUIT "$server"
    wait "$server"
    add_sample "$variant" "$(awk '/^Requests\/sec/ { print $2 }' "$work/output")"
    answered=$(awk '/requests in/ { print $1 }' "$work/output")
}

rm -f "$work"/samples.*
preloaded=(HEAPTAG_OUT="$traces" LD_PRELOAD="${library:?}")
for ((round = 0; round < ${runs:?}; round++)); do
    load native
    load heaptag "${preloaded[@]}"
    load named "${preloaded[@]}" HEAPTAG_RULE_LINES='request @http' HEAPTAG_REQUEST_NAMES=path
done

counted=$(build/heaptag report "$traces" --json | jq '.requests.names[0].count')
echo "Requests a second, natively: $(median_and_spread 't[1]' native)"
echo "Throughput lost with no rule: $(median_and_spread '100 - 100 * t[2] / t[1]' native heaptag) %"
at_most % 'Throughput lost with @http and names' 10 '100 - 100 * t[2] / t[1]' native named
# wrk leaves one request of each connection uncounted.
echo "Requests counted: $counted, of wrk's $answered $(verdict 'Requests counted' \
    "$counted >= $answered && $counted <= $answered + 32")"
