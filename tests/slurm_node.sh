#!/usr/bin/env bash
# Run a command beside a one-node Slurm with a stand-in GPU, then print its jobs.
# Start it with `unshare --mount --net --pid --fork`, so that nothing on the host changes.
set -euo pipefail

ip link set lo up
ip address add 127.0.0.2/8 dev lo # name lookups fail on a host whose only address is 127.0.0.1
for folder in /etc/slurm /etc/munge /run /var/log /var/lib/munge; do
    mount -t tmpfs -o mode=755 tmpfs "$folder"
done
mkdir -p /var/log/munge /run/munge /run/slurm/state /run/slurm/spool
mknod /run/slurm/gpu0 c 1 3
host=$(hostname -s)

# The job step drops SLURM_CONF, so the config must be at Slurm's default location.
echo "Name=gpu Type=standin File=/run/slurm/gpu0" >/etc/slurm/gres.conf
cat >/etc/slurm/slurm.conf <<CONF
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
MpiDefault=none
GresTypes=gpu
StateSaveLocation=/run/slurm/state
SlurmdSpoolDir=/run/slurm/spool
MinJobAge=3600
NodeName=$host NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000 Gres=gpu:standin:1 State=UNKNOWN
PartitionName=main Nodes=ALL Default=YES State=UP
CONF

mungekey --create
munged --force
slurmctld
slurmd
timeout 30 bash -c 'until sinfo --noheader | grep -q idle; do sleep 0.5; done'

status=0
"$@" || status=$?
scontrol --oneliner show jobs
exit $status
