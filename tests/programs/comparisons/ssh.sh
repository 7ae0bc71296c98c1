# shellcheck shell=sh
# sshd and its clients: commands, a tunnel, copies, a refusal, and a restart by SIGHUP.
# Started by root, sshd also changes its root and user, and installs a seccomp filter.
# traces: sshd ssh sftp ssh-keygen
for key in host user stranger; do
    LD_PRELOAD=$LIBRARY ssh-keygen -q -t ed25519 -N '' -f "$key"
done
cat >sshd_config <<END
ListenAddress 127.0.0.1:2222
HostKey $PWD/host
AuthorizedKeysFile $PWD/user.pub
PidFile none
StrictModes no
Subsystem sftp internal-sftp
END
# From OpenSSH 9.8 the server is several programs.
for part in Session:session Auth:auth; do
    program=$PACKAGES/usr/lib/openssh/sshd-${part#*:}
    [ ! -e "$program" ] || echo "Sshd${part%:*}Path $program" >>sshd_config
done
echo "[127.0.0.1]:2222 $(cat host.pub)" >known_hosts
cat >ssh_config <<END
HostName 127.0.0.1
Port 2222
User guest
BatchMode yes
ConnectionAttempts 20
UserKnownHostsFile $PWD/known_hosts
END

LD_PRELOAD=$LIBRARY "$PACKAGES/usr/sbin/sshd" -D -e -f "$PWD/sshd_config" &
server=$!

remote() {
    LD_PRELOAD=$LIBRARY ssh -F ssh_config -i user "$@"
}

remote server 'id -un; exit 7' || echo "status $?"
seq 1000000 >numbers
remote -C server sha256sum <numbers
remote -o "ProxyCommand=ssh -F ssh_config -i user -W %h:%p server" server echo tunnel
printf 'put numbers sent\nget sent returned\n' | LD_PRELOAD=$LIBRARY sftp -q -F ssh_config -i user -b - server
cmp numbers returned
LD_PRELOAD=$LIBRARY ssh -F ssh_config -i stranger server true || echo "refused with status $?"
kill -HUP "$server"
sleep 1
remote server echo restarted
kill "$server"
wait "$server"
