#!/usr/bin/env bash
# A cluster of one node, in a privileged container with no network. /work holds the images to load and
# tokens.csv. It gets the logs, kubeconfig, and the files `started` and `failed` to tell the test.
set -euo pipefail
export PATH=/kubernetes/bin:$PATH KUBECONFIG=/work/kubeconfig
settings=$(dirname "${BASH_SOURCE[0]}")
cd /work
exec >start.log 2>&1
trap 'touch failed; sleep infinity' EXIT

start() {
    "$@" >"$1.log" 2>&1 &
}

retry() {
    until "$@" >/dev/null 2>&1; do
        sleep 0.5
    done
}

# All state is in memory, so the machine's disk may be slow or nearly full.
for folder in /run /var/lib /var/log; do
    mount -t tmpfs tmpfs "$folder"
done
mount --make-rshared /

# The kubelet would set these for the whole machine, so it is shown copies that have its values already.
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    copy=$(mktemp -p /run)
    echo "${setting#*=}" >"$copy"
    mount --bind "$copy" "/proc/sys/${setting%=*}"
done

# With cgroup v2, only a cgroup that has no process of its own can pass controllers on to the pods.
if [[ -f /sys/fs/cgroup/cgroup.controllers ]]; then
    mkdir /sys/fs/cgroup/node
    echo $$ >/sys/fs/cgroup/node/cgroup.procs
    sed -E 's/[^ ]+/+&/g' /sys/fs/cgroup/cgroup.controllers >/sys/fs/cgroup/cgroup.subtree_control
fi

ip link add pods type bridge
ip address add 10.9.0.1/24 dev pods
ip link set pods up

openssl genrsa -out accounts.key
kubectl config set-cluster test --server=https://127.0.0.1:6443 --certificate-authority=certs/apiserver.crt
kubectl config set-credentials admin --token="$(cut -d, -f1 tokens.csv)"
kubectl config set-context test --cluster=test --user=admin
kubectl config use-context test

start containerd --config "$settings/containerd.toml"
start etcd --data-dir=/var/lib/etcd
retry bash -c ': </dev/tcp/127.0.0.1/2379'
start kube-apiserver --etcd-servers=http://127.0.0.1:2379 --cert-dir=certs --token-auth-file=tokens.csv \
    --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none \
    --disable-admission-plugins=TaintNodesByCondition \
    --service-cluster-ip-range=10.0.0.0/24 --service-account-issuer=test \
    --service-account-key-file=accounts.key --service-account-signing-key-file=accounts.key

retry ctr version
for image in *.tar; do
    ctr --namespace=k8s.io images import "$image"
done

retry kubectl get --raw /readyz
# Without the node lifecycle controller, a node that is slow to report keeps its pods.
start kube-controller-manager --kubeconfig="$KUBECONFIG" --leader-elect=false --secure-port=0 \
    --horizontal-pod-autoscaler-sync-period=1s \
    --controllers=deployment,replicaset,horizontalpodautoscaling,endpointslice,serviceaccount
start kube-scheduler --kubeconfig="$KUBECONFIG" --leader-elect=false --secure-port=0
start kubelet --kubeconfig="$KUBECONFIG" --config="$settings/kubelet.yaml" --node-ip=10.9.0.1
touch started
wait -n # until one of the programs dies
