#!/bin/bash
# Runs a command on a real SLURM cluster of one node. For root on Debian 12.
#
#   slurm.sh COMMAND...
#
# The cluster has namespaces of its own: it sees only loopback, its /etc/slurm is
# private, and its daemons and jobs end with the command, however that ends.
set -euo pipefail

if [ $$ != 1 ]; then
    exec unshare --net --mount --pid --fork --kill-child --mount-proc "$0" "$@"
fi

ip link set lo up
ip address add 127.0.0.2/8 dev lo # With only 127.0.0.1, getaddrinfo finds no localhost.
# Jobs do not inherit SLURM_CONF, so the file must be in its usual place.
D=/etc/slurm
mount -t tmpfs -o mode=755 slurm $D
mkdir $D/state $D/spool
cat >$D/slurm.conf <<CONFIG
ClusterName=firstrung
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket=$D/munge.sock
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation=$D/state
SlurmdSpoolDir=$D/spool
SlurmctldPidFile=$D/slurmctld.pid
SlurmdPidFile=$D/slurmd.pid
SlurmctldLogFile=$D/slurmctld.log
SlurmdLogFile=$D/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
MessageTimeout=60
ReturnToService=2
NodeName=localhost CPUs=2 RealMemory=8000
PartitionName=main Nodes=localhost Default=YES MaxTime=INFINITE State=UP
CONFIG

mungekey --create --keyfile $D/munge.key
munged --key-file $D/munge.key --socket $D/munge.sock --pid-file $D/munged.pid \
    --log-file $D/munged.log --seed-file $D/munged.seed
slurmctld
slurmd -N localhost
if ! timeout 120 sh -c 'until sinfo -h -o %t 2>&1 | grep -qx idle; do sleep 0.2; done'; then
    tail -n 30 $D/*.log >&2
    exit 1
fi

"$@"
exit # Not replaced by the command: process 1 has to collect the daemons' orphans.
