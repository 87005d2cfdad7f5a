# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A PostgreSQL server for the cluster in ./data, with its socket there too.
export PATH=/usr/lib/postgresql/15/bin:$PATH PGHOST=$PWD/data

as_nobody() {
	setpriv --reuid=nobody --regid=nogroup --clear-groups "$@"
}

start_postgresql() {
	as_nobody pg_ctl -s -w -t 1000 -D data -l data/log start \
		-o "-k $PGHOST -c listen_addresses= -c fsync=off -c shared_buffers=32MB -c autovacuum=off"
}

# Writes pgbench's tables to a tar file.
make_cluster() {
	install -d -o nobody data
	as_nobody initdb --no-sync --wal-segsize=1 -A trust -D data
	start_postgresql
	as_nobody pgbench -iq postgres
	as_nobody pg_ctl -s -t 1000 -D data stop
	tar -cf "$1" data
}
